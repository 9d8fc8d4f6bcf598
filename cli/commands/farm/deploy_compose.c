// `flipfarm deploy compose`: train in containers with Docker Compose.
#include "cli/deploy/deploy.h"
#include "cloud/deploy/compose/compose.h"

static bool run_command(const Call *call, Error *error) {
    return deploy_run(call, &COMPOSE_TARGET, NULL, error);
}

const Command deploy_compose_command = {
    .name = "deploy compose",
    .summary = "Train in containers with Docker Compose",
    .usage = DEPLOY_USAGE,
    .details = "An experiment is Redis, a manager with a lasting volume, and workers. `render` "
               "prints its Compose file and `up` starts it; the other actions need only NAME. "
               "`down` keeps the run, and `up` goes on with it.",
    .min_arguments = 2,
    .max_arguments = 3,
    .ignores = "worker",
    .settings_size = sizeof(DeployOptions),
    .groups = {DEPLOY_GROUPS},
    .examples =
        {
            {"deploy compose up demo --build --workers 2 --time 10m", "Build the image and train"},
            {"deploy compose scale demo 4", "Go on with four workers"},
            {"deploy compose fetch demo --out run", "Bring the run here, as far as it has come"},
            {"deploy compose down demo --delete-data", "Remove everything"},
        },
    .run = run_command,
};
