// Decides whether to trust the key that a host has shown.
#pragma once

#include <pthread.h>

#include "cloud/ssh/known_hosts.h"

// `known` was read before the connection. `lock` is held while a new key is recorded.
// Refuses a host with ERROR_INPUT.
bool host_check(KnownHosts *known, const HostKey *key, pthread_mutex_t *lock, Error *error);
