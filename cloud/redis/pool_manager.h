// The manager's side of a pool. Each shard has a thread, and a row among the farm's workers that
// shows its state and keeps jobs waiting while no worker has come.
#pragma once

#include "base/log.h"
#include "cloud/redis/address.h"
#include "farm/manager/farm.h"

typedef struct Pool Pool;

// Fails on a wrong password or another live manager. A shard that cannot be reached is tried again
// until the pool is closed. Setting *stop ends the wait for a silent shard or a killed manager's
// lock. The flag must outlast the pool.
Pool *pool_open(Farm *farm, RedisAddresses addresses, const atomic_bool *stop, Log log,
                Error *error);

// Unless the run has ended, workers wait for the next manager. Accepts NULL.
void pool_close(Pool *pool, bool run_has_ended);
