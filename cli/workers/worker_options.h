// The options of every command that has workers. To add some, add a field here and a group in
// worker_options.c.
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

extern const SharedOptions worker_options; // for Command.workers

// Fills a `const char *` with the path of a file.
extern const Option REDIS_PASSWORD_OPTIONS[];
