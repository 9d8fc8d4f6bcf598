// `flipfarm cloud retire`: what a manager of `deploy gce` runs on its VM when its run has ended.
#include <stdio.h>

#include "base/clock.h"
#include "cli/args/command.h"
#include "cli/gce/options.h"
#include "cloud/deploy/gce/manager_vm.h"
#include "farm/learn/loop.h"
#include "farm/runs/run_open.h"

typedef struct {
    GceOptions gce;
    const char *experiment;
} Settings;

static const Option options[] = {
    {"experiment", OPTION_TEXT, offsetof(Settings, experiment), "NAME",
     .help = "As in `deploy gce`"},
    {0},
};

// A run that cannot be read leaves no note, and must not keep its VM running.
static void note_end(const Call *call, ManagerVm *manager) {
    Error error;
    Run *run = run_exists(call->arguments.items[0])
                   ? run_open(call->arguments.items[0], DATABASE_READ, &error)
                   : NULL;
    if (!run)
        return;
    RunEnd end = {.iterations = run_latest(run)->number,
                  .workers = bill_part(&run->bill, false, clock_date())};
    run_end_set_state(&end, call->arguments.items[1], loop_is_finished(run));
    run_close(run);
    if (!manager_vm_note_end(manager, &end, &error))
        log_line(console_log(call->console), "%s", error.message);
}

static bool run_command(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    ManagerVm manager = {.name = settings->experiment};
    ApiSetup setup = gce_options_api(&settings->gce, call->common.encoding);
    bool ok =
        (manager.name || error_set(error, ERROR_INPUT, "--experiment is missing")) &&
        gce_options_scope(&settings->gce, &manager.place, error) &&
        (manager.api = api_open(&setup, console_log(call->console), error)) &&
        manager_vm_find(&manager, error) &&
        (manager.resource ||
         error_set(error, ERROR_INPUT, "there is no experiment '%s' in that zone", manager.name)) &&
        manager_vm_delete_workers(&manager, error);
    if (ok)
        note_end(call, &manager);
    ok = ok && manager_vm_stop(&manager, error);
    if (ok && call->common.json)
        puts("{\"stopped\":true}");
    manager_vm_free(&manager);
    api_close(manager.api);
    return ok;
}

const Command cloud_retire_command = {
    .name = "cloud retire",
    .summary = "Used by `deploy gce` on its VM, when the run has ended",
    .usage = "RUN finished|failed|stopped",
    .details =
        "Deletes the experiment's workers, notes how the run ended in a label, and stops the "
        "manager's VM. From elsewhere, use `deploy gce down`.",
    .min_arguments = 2,
    .max_arguments = 2,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}, {.table = GCE_SCOPE_OPTIONS}, {.table = GCE_API_OPTIONS}},
    .examples =
        {
            {"cloud retire run finished --experiment night --project my-project --zone "
             "us-central1-a",
             "Stop the VM of the experiment night"},
        },
    .run = run_command,
};
