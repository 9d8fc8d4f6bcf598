// `flipfarm deploy ssh`: train with the manager on another host.
#include "cli/deploy/ssh_target.h"

static const Option options[] = {
    {"host", OPTION_TEXT, offsetof(SshDeployOptions, host), "[USER@]HOST[:PORT]",
     .help = "The manager's host; after `up`, this machine remembers it"},
    {"workers", OPTION_INT, offsetof(SshDeployOptions, deploy.experiment.workers), "N", NULL,
     "up: threads that play on that host; without it, all its cores, or none beside other workers",
     0, 1024},
    {0},
};

static bool run_command(const Call *call, Error *error) {
    return deploy_run(call, &SSH_TARGET, call, error);
}

const Command deploy_ssh_command = {
    .name = "deploy ssh",
    .summary = "Train with the manager on an SSH host",
    .usage = DEPLOY_USAGE,
    .details = "`up` uploads this program and starts the manager, which outlasts a logout and a "
               "reboot. It plays on its host's cores, or on the hosts of --worker and --hosts. The "
               "options of a later `up` change the stored ones. `down` keeps the run.",
    .min_arguments = 2,
    .max_arguments = 3,
    .settings_size = sizeof(SshDeployOptions),
    .groups = {{.table = options},
               {.table = DEPLOY_OPTIONS},
               {SSH_OPTIONS, offsetof(SshDeployOptions, ssh), "SSH"},
               DEPLOY_TRAIN_GROUPS},
    .examples =
        {
            {"deploy ssh up night --host me@box --time 8h", "Train on that host"},
            {"deploy ssh up night --host me@box --from-run run --hosts hosts.txt --time 8h",
             "Move a run there, and play on other hosts"},
            {"deploy ssh fetch night --out run", "Bring the run here, as far as it has come"},
        },
    .run = run_command,
};
