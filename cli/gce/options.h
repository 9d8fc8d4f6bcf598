// The options that name Compute Engine VMs, describe new ones, and say how to reach the API.
#pragma once

#include "base/option.h"
#include "cloud/gce/api/api.h"
#include "cloud/gce/fleet/account.h"

typedef struct {
    const char *project;
    TextList zones, labels;
    ApiSetup api;
    VmSpec spec;
    const char *ssh_key;
    bool dry_run;
    int vms;
    double poll_seconds;
    double price, budget; // 0 unless given

    // Set by a command that can resume, before it opens its workers.
    const char *run_folder;
    bool run_is_over; // no VM is then made, but any that were left are deleted
    Terms terms;      // the command may set `reserve` and `until`; the plan sets the rest
} GceOptions;

extern const Option GCE_SCOPE_OPTIONS[], GCE_LABEL_OPTIONS[], GCE_API_OPTIONS[],
    GCE_BLUEPRINT_OPTIONS[];
extern const Option GCE_DRY_RUN_OPTIONS[], GCE_FLEET_OPTIONS[], GCE_MONEY_OPTIONS[];

// Of every `cloud` command, whose settings are a GceOptions.
#define GCE_COMMAND_GROUPS                                                                         \
    {.table = GCE_SCOPE_OPTIONS}, {.table = GCE_LABEL_OPTIONS}, {.table = GCE_DRY_RUN_OPTIONS}, {  \
        .table = GCE_API_OPTIONS                                                                   \
    }

// Adds --label to the scope.
bool gce_options_labels(const GceOptions *options, Scope *scope, Error *error);

// The VMs that flipfarm made within --project, --zone and --label.
bool gce_options_scope(const GceOptions *options, Scope *scope, Error *error);

// `encoding` is that of --encoding.
ApiSetup gce_options_api(const GceOptions *options, const char *encoding);
