// `flipfarm cloud stop`: stop VMs and keep their disks.
#include "cli/gce/change_command.h"

static bool run_command(const Call *call, Error *error) {
    return change_command_run(call, CHANGE_STOP, error);
}

const Command cloud_stop_command = {
    .name = "cloud stop",
    .summary = "Stop VMs and keep their disks",
    .usage = "[NAME...]",
    .details = "Without names, every VM that flipfarm made and that has the labels. A stopped VM's "
               "lifetime does not run, and its disk is billed until it is deleted.",
    .max_arguments = ANY_NUMBER,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(GceOptions),
    .groups = {GCE_COMMAND_GROUPS},
    .examples =
        {
            {"cloud stop --project my-project --zone us-central1-a", "Stop them all"},
        },
    .run = run_command,
};
