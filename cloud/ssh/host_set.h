// The SSH hosts that the user names, one by one or in files, whose changes it follows.
#pragma once

#include "cloud/ssh/ssh_worker.h"

typedef struct HostSet HostSet;

typedef struct {
    Farm *farm;
    SshFleet *fleet;
    Log log;
    // A worker's name for its URL, asked once for each, on any thread. It must outlast the set.
    const char *(*name)(void *context, const char *url);
    void *context;
} HostSetSetup;

HostSet *host_set_new(const HostSetSetup *setup);

// The host stays to the end. One that is named twice has no more cores, and counts once.
bool host_set_add(HostSet *set, const char *address, Error *error);

// Starts the hosts of these files, and a thread that starts and stops hosts as the files change.
// Call it at most once, and add no host afterwards. The texts are borrowed.
bool host_set_follow(HostSet *set, TextList paths, const char *encoding, Error *error);

// As for an SshWorker. The second also frees the set.
void host_set_begin_stop(HostSet *set);
void host_set_stop(HostSet *set);
