// A manager's hold on one shard of a pool, and the end of its run.
#pragma once

#include "cloud/redis/client.h"
#include "cloud/redis/keys.h"

// Waits out the lock of a manager that was killed, unless the client is in a hurry. A live one is
// ERROR_INPUT.
bool lock_take(Client *client, const RedisAddress *address, Id term, Error *error);

// Call it well within LOCK_MILLISECONDS.
bool lock_renew(Client *client, const RedisAddress *address, Id term, Error *error);

// Does nothing if another manager has the pool.
bool lock_release(Client *client, const RedisAddress *address, Id term, bool run_has_ended,
                  Error *error);
