// Removes what workers keep on a host: cached weights and uploaded programs.
#pragma once

#include "cloud/ssh/ssh_worker.h"

typedef struct {
    uint64_t files, bytes;
} Removed;

bool clean_here(const atomic_bool *stop, Removed *removed, Error *error);

// Tries once. It uses a Connection of the farm, which needs no job.
bool clean_host(Farm *farm, const SshOptions *options, const SshTarget *target,
                const atomic_bool *stop, Removed *removed, Error *error);
