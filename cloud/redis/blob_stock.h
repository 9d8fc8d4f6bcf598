// The manager's blobs on one shard. Each is there whole, for a newcomer, and if it is close to a
// recent blob also as a difference from that.
#pragma once

#include "cloud/redis/client.h"
#include "farm/blobs/memory_cache.h"

enum { REMEMBERED_BLOBS = 1024 };

typedef struct {
    Hash hash;
    bool is_due; // to be stored, unless the shard has it
} Stocked;

// Starts as {0}.
typedef struct {
    Stocked *items;
    size_t count, capacity;
    Hash known[REMEMBERED_BLOBS]; // a ring of the latest blobs that were new
    size_t known_count;           // ever
} Stock;

// Brings the shard in line with the cache's pinned blobs, over several calls if they are large.
// While there are none the last ones stay, since the next job may use them. A new blob is stored at
// once. One that returns, as in a tournament, waits until it is wanted: workers mostly still have
// it. With `renew`, it also keeps the keys from expiring.
bool stock_update(Stock *stock, Client *client, const RedisAddress *address, MemoryCache *cache,
                  bool renew, Error *error);

// A worker has found it missing. The next update stores it, if a job needs it.
void stock_want(Stock *stock, Hash hash);

// Queues the deletion of every key, and frees the stock.
void stock_clear(Stock *stock, Client *client, const RedisAddress *address);
