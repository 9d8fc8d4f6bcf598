// Lets a deployed manager log in to SSH workers with a key of its own, so that the user's keys stay
// where they are.
#pragma once

#include "base/bytes.h"
#include "cloud/ssh/options.h"

// `address` is what follows ssh://, as this machine reaches the worker. `key` is the manager's
// public key. It appends the worker's URL for the manager, and a line for its known hosts.
bool worker_access_grant(const SshOptions *options, const char *address, const char *key,
                         Buffer *url, Buffer *known_hosts, const atomic_bool *stop, Error *error);

bool worker_access_revoke(const SshOptions *options, const char *address, const char *key,
                          const atomic_bool *stop, Error *error);
