#include "cli/workers/worker_options.h"
#include "cloud/redis/address.h"

#define FIELD(name) offsetof(WorkerOptions, name)

static const Option farm_options[] = {
    {"lease", OPTION_DURATION, FIELD(lease_seconds), "D", "60s",
     "Drop a worker that is silent or makes no progress for this long", 2, 1e6},
    {"patience", OPTION_DURATION, FIELD(patience_seconds), "D", "5m",
     "Fail once no worker has been ready for this long", 0.1, 1e7},
    {"audit-every", OPTION_INT, FIELD(audit_every), "N", "100",
     "Replay a worker's first game and one in N on another; 0 trusts it", 0, 1e9},
    {0},
};

const Option REDIS_PASSWORD_OPTIONS[] = {
    {"redis-password-file", OPTION_TEXT, 0, "FILE",
     .help = "Read Redis's password from here; without it, from $" REDIS_PASSWORD_VARIABLE},
    {0},
};

static const OptionGroup groups[] = {
    {farm_options, 0, "Workers in other processes"},
    {SSH_OPTIONS, offsetof(WorkerOptions, ssh), "SSH workers"},
    {REDIS_PASSWORD_OPTIONS, FIELD(redis_password_file), "Redis workers"},
    {GCE_FLEET_OPTIONS, FIELD(gce), "Compute Engine workers"},
    {GCE_MONEY_OPTIONS, FIELD(gce), NULL},
    {GCE_DRY_RUN_OPTIONS, FIELD(gce), NULL},
    {GCE_LABEL_OPTIONS, FIELD(gce), NULL},
    {GCE_BLUEPRINT_OPTIONS, FIELD(gce), NULL},
    {GCE_API_OPTIONS, FIELD(gce), NULL},
    {0},
};

const SharedOptions worker_options = {groups, sizeof(WorkerOptions)};
