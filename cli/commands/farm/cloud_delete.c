// `flipfarm cloud delete`: delete VMs and their disks.
#include "cli/gce/change_command.h"

static bool run_command(const Call *call, Error *error) {
    return change_command_run(call, CHANGE_DELETE, error);
}

const Command cloud_delete_command = {
    .name = "cloud delete",
    .summary = "Delete VMs and their disks",
    .usage = "[NAME...]",
    .details = "Without names, every VM that flipfarm made and that has the labels. No other VM is "
               "ever touched.",
    .max_arguments = ANY_NUMBER,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(GceOptions),
    .groups = {GCE_COMMAND_GROUPS},
    .examples =
        {
            {"cloud delete --project my-project --zone us-central1-a", "Delete them all"},
        },
    .run = run_command,
};
