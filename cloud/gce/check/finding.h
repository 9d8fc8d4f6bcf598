// What the checks share.
#pragma once

#include "base/option.h"
#include "cloud/gce/api/api.h"
#include "cloud/gce/vm_spec.h"

// All is borrowed.
typedef struct {
    Api *api;
    const Scope *scope;
    const VmSpec *workers;
    int count;
    const VmSpec *manager; // NULL unless that is on a VM too
    const char *account;   // of that VM
    TextList programs;     // of --worker-program
    const atomic_bool *stop;
    cJSON *findings; // set by check_project()
} Check;

typedef enum { CHECK_OK, CHECK_FAILED, CHECK_UNKNOWN } CheckState;

void check_note(const Check *check, const char *name, CheckState state, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Each adds a command to the latest finding. The second is "gcloud WORDS --project=PROJECT".
void check_fix(const Check *check, const char *format, ...) PRINTF_LIKE(2, 3);
void check_fix_gcloud(const Check *check, const char *format, ...) PRINTF_LIKE(2, 3);
void check_fix_role(const Check *check, const char *role); // grants it to whoever is checking

Path check_member(const Check *check); // that is, as gcloud's --member names them

// A GET of Compute Engine. The path follows "/projects/PROJECT".
ApiCall check_call(const Check *check, const char *format, ...) PRINTF_LIKE(2, 3);

// The reply, or NULL. A 404 sets *missing, if that is not NULL. Any other failure is noted, as a
// check that could not be made.
cJSON *check_ask(const Check *check, const char *name, ApiCall call, bool *missing);

Path check_cause(const Error *error); // without the advice to run this check
