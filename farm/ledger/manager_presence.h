// Whether a ledger has a manager, as other processes see it. The manager marks the ledger's lock
// file with record locks, which end with its process and can be looked at without taking them.
#pragma once

typedef enum {
    MANAGER_ABSENT,
    MANAGER_STARTING, // what the ledger says of workers is still an earlier manager's
    MANAGER_RUNNING,
    MANAGER_STOPPED, // by a signal
} Presence;

// `state` is MANAGER_STARTING and later MANAGER_RUNNING. Only onlookers lose by a failure.
void presence_show(int lock_file, Presence state);

// Not for the manager's own process, whose marks it would remove.
Presence presence_of(const char *lock_path);
