// Removes what workers keep on a host: cached weights and uploaded programs.
#pragma once

#include "cloud/ssh/scripts/remote.h"

typedef struct {
    uint64_t files, bytes;
} Removed;

bool clean_here(const atomic_bool *stop, Removed *removed, Error *error);

bool clean_host(const RemoteHost *host, Removed *removed, Error *error); // tries once
