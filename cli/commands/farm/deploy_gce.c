// `flipfarm deploy gce`: train on Compute Engine, with the manager there too.
#include <string.h>

#include "cli/deploy/gce/setup.h"
#include "cli/deploy/gce/target.h"

#define FIELD(name) offsetof(GceDeployOptions, name)

static const Option worker_options[] = {
    {"workers", OPTION_INT, FIELD(deploy.experiment.workers), "N", NULL,
     "The same as --vms; without either, 2", 1, MAX_VMS},
    {"worker-program", OPTION_LIST, FIELD(ssh.programs), "FILE",
     .help = "A flipfarm-worker for another CPU family"},
    {0},
};

static const Option key_options[] = {
    {"ssh-key", OPTION_TEXT, FIELD(ssh.key_file), "FILE",
     .help = "Logs in to the manager's VM; without it, one is made under ~/.config/flipfarm"},
    {0},
};

static bool run_command(const Call *call, Error *error) {
    const char *action = call->arguments.items[0];
    if (call->common.workers.count > 0)
        return error_set(error, ERROR_INPUT,
                         "--worker has no use here; give --project, --zone and --workers N");
    if (((const GceDeployOptions *)call->settings)->given.gce.dry_run && strcmp(action, "up") != 0)
        return error_set(error, ERROR_INPUT, "--dry-run goes with `up` alone");
    return deploy_run(call, &GCE_TARGET, call, error);
}

const Command deploy_gce_command = {
    .name = "deploy gce",
    .summary = "Train on Compute Engine, with the manager there too",
    .usage = DEPLOY_USAGE,
    .details =
        "`up` rents a standard VM for the manager, which rents Spot workers, unless you give "
        "--spot=false. When the run ends, it deletes them and stops its own VM. The options "
        "of a later `up` change the stored ones. `down` deletes that VM and its disk only if "
        "the run has been fetched since it last trained.",
    .min_arguments = 2,
    .max_arguments = 3,
    .ignores = "worker",
    .settings_size = sizeof(GceDeployOptions),
    .groups = {{GCE_SCOPE_OPTIONS, FIELD(given.gce), NULL},
               {GCE_MONEY_OPTIONS, FIELD(given.gce), NULL},
               {GCE_DRY_RUN_OPTIONS, FIELD(given.gce), NULL},
               {.table = DEPLOY_OPTIONS},
               {GCE_FLEET_OPTIONS, FIELD(given.gce), "The VMs (render, up)"},
               {.table = worker_options},
               {GCE_BLUEPRINT_OPTIONS, FIELD(given.gce), NULL},
               {GCE_LABEL_OPTIONS, FIELD(given.gce), NULL},
               {MANAGER_OPTIONS, FIELD(given.manager), NULL},
               {GCE_DEPLOY_OPTIONS, FIELD(given), NULL},
               {GCE_API_OPTIONS, FIELD(given.gce), "Access"},
               {.table = key_options},
               DEPLOY_TRAIN_GROUPS},
    .examples =
        {
            {"deploy gce up night --project my-project --zone us-central1-a --time 2h --dry-run",
             "See the plan and its cost, and send nothing"},
            {"deploy gce up night --project my-project --zone us-central1-a --time 2h --budget 5",
             "Train for two hours, or for five dollars"},
            {"deploy gce fetch night --out run", "Bring the run here"},
            {"deploy gce down night", "Delete what is left, if the run has been fetched"},
        },
    .run = run_command,
};
