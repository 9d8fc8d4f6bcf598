// The pool that a command's redis:// workers are the shards of.
#pragma once

#include "cli/args/command.h"
#include "cloud/redis/pool_manager.h"

// Checks all such workers together, and starts nothing.
bool redis_workers_check(const Call *call, Error *error);

// *pool is NULL if the command has no such worker.
bool redis_workers_open(const Call *call, Farm *farm, Pool **pool, Error *error);
