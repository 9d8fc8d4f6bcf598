// Meets a pool worker's requests for blobs from the shard's stock, in the manager's place.
#pragma once

#include "cloud/redis/client.h"
#include "cloud/redis/keys.h"
#include "farm/protocol/channel.h"

typedef struct Request Request;

// Fill in the first three fields, which are borrowed.
typedef struct {
    Client *client;
    const RedisAddress *address;
    Channel *worker;

    Request *requests; // oldest first
    size_t count, capacity;
    HeldBlobs held; // as the worker last said

    Hash current;           // of the request that is being met
    uint32_t total, offset; // in bytes of its encoding; equal when there is none
} Download;

void download_free(Download *download);

// Requests the blob of the shard's latest notice, if there is one.
bool download_want_latest(Download *download, Error *error);

// Takes the worker's messages about downloads, and returns false for any other. The deletion of a
// damaged key is queued, so that the manager stores it again.
bool download_handle(Download *download, const Message *message);

// The time until download_advance() has something to do, or `longest` if that is sooner.
int download_wait_milliseconds(const Download *download, int longest);

// Passes one chunk to the worker, if one is due.
bool download_advance(Download *download, Error *error);
