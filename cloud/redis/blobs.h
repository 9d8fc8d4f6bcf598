// Models on a shard: the manager stocks those of its present job, and workers download them.
#pragma once

#include "cloud/redis/client.h"
#include "farm/protocol/channel.h"
#include "net/model.h"

enum { MAX_WISHES = 4 };

// Starts as {0}.
typedef struct {
    Hash hashes[2];
    int count;
} Stock;

// Makes the shard hold these models, of which either may be NULL, and no others. With `renew`, it
// also keeps them from expiring and replaces any that have gone.
bool stock_update(Stock *stock, Client *client, const RedisAddress *address, Model *const models[2],
                  bool renew, Error *error);

// Starts as {0}.
typedef struct {
    Hash wishes[MAX_WISHES]; // the first is being downloaded
    int count;
    uint32_t total, offset; // in bytes
    Hasher hasher;
    double resume; // when to look again for a model that was missing
    Hash given;    // the latest model passed on, until the worker says that it has it
} Download;

// Wishes for the model of the shard's latest notice, if there is one.
bool download_want_current(Download *download, Client *client, const RedisAddress *address,
                           Error *error);
void download_want(Download *download, Hash hash);

// The worker has the model, by any way.
void download_forget(Download *download, Hash hash);

// Whether download_advance() has something to do.
bool download_is_due(const Download *download, const Channel *worker);

// Passes one chunk to the worker. A damaged model is deleted, so that the manager stores it again.
bool download_advance(Download *download, Client *client, const RedisAddress *address,
                      Channel *worker, Error *error);
