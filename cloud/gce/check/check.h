// Whether a project can hold a farm. It only reads.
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

// An array of objects with `name`, `state`, `detail`, and `fix`, a list of commands. The state is
// "ok", "failed", or "unknown" if the check itself could not be made.
cJSON *check_project(Check *check);
