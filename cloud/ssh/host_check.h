// Decides whether to trust the key that a host has shown.
#pragma once

#include <pthread.h>

#include "cloud/ssh/known_hosts.h"

// `known` was read before the connection. `lock` is held while a new key is recorded.
// Refuses a host with ERROR_INPUT. If ssh trusts another of its keys, this sets `known->wanted`:
// connect once more, to be shown that one.
bool host_check(KnownHosts *known, const HostKey *key, pthread_mutex_t *lock, Error *error);
