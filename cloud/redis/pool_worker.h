// A worker's side of a pool: it looks for a manager on every shard, and joins it on one.
#pragma once

#include "base/log.h"
#include "cloud/redis/address.h"
#include "farm/worker/worker.h"

typedef struct {
    RedisAddresses addresses;
    const char *name;     // see worker_name_check()
    bool waits_after_run; // for the next manager, also after being set aside
    WorkerSetup worker;   // but for its descriptors; `stop` must not be NULL
    Log log;
} PoolWorkerSetup;

// Plays until the run has ended, waiting for Redis and for a manager as long as it takes. Fails on
// a wrong password, on being set aside, and with ERROR_INTERRUPTED once it is told to stop.
bool pool_worker_serve(const PoolWorkerSetup *setup, Error *error);
