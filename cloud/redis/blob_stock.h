// The manager's blobs on one shard. Each is there whole, for a newcomer, and if it is close to a
// recent blob also as a difference from that.
#pragma once

#include "cloud/redis/client.h"
#include "farm/blobs/memory_cache.h"

typedef struct {
    Hash hash, base; // the base is zeros for none
} Stocked;

// Starts as {0}.
typedef struct {
    Stocked *items;
    size_t count, capacity;
    size_t resume; // where in the pinned blobs an update ran out of time
} Stock;

// Brings the shard in line with the cache's pinned blobs, over several calls if they are large.
// While there are none the last ones stay, since the next job may use them. With `renew`, it also
// keeps them from expiring and replaces any that have gone.
bool stock_update(Stock *stock, Client *client, const RedisAddress *address, MemoryCache *cache,
                  bool renew, Error *error);

// Queues the deletion of every key, and frees the stock.
void stock_clear(Stock *stock, Client *client, const RedisAddress *address);
