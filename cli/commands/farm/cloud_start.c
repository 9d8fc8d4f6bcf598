// `flipfarm cloud start`: start stopped VMs.
#include "cli/gce/change_command.h"

static bool run_command(const Call *call, Error *error) {
    return change_command_run(call, CHANGE_START, error);
}

const Command cloud_start_command = {
    .name = "cloud start",
    .summary = "Start stopped VMs",
    .usage = "[NAME...]",
    .details = "Without names, every stopped VM that flipfarm made and that has the labels. A VM's "
               "lifetime begins anew, and its address may change.",
    .max_arguments = ANY_NUMBER,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(GceOptions),
    .groups = {GCE_COMMAND_GROUPS},
    .examples =
        {
            {"cloud start --project my-project --zone us-central1-a", "Start them all"},
        },
    .run = run_command,
};
