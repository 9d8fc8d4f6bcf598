// The options of every command that has workers. To add some, add a field here and a row to
// worker_option_groups.
#pragma once

#include "cli/args/command.h"
#include "cli/gce/options.h"
#include "cloud/ssh/ssh_worker.h"

struct WorkerOptions {
    double lease_seconds, patience_seconds;
    int audit_every;
    SshOptions ssh;
    GceOptions gce;
    const char *redis_password_file;
};

// Ends with {0}. Offsets are within WorkerOptions.
extern const OptionGroup worker_option_groups[];
