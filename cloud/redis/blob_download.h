// Meets a pool worker's requests for blobs from the shard's stock, in the manager's place.
#pragma once

#include "cloud/redis/mailbox.h"

typedef struct Request Request;

// Fill in the first five fields. The pointers are borrowed.
typedef struct {
    Mailbox *mailbox;
    const RedisAddress *address;
    Id term, session;
    Channel *worker;

    Request *requests; // oldest first
    size_t count, capacity;
    HeldBlobs held; // as the worker last said

    Hash current;           // of the request that is being met
    uint32_t total, offset; // in bytes of its encoding; equal when there is none
    Error failure;
} Download;

void download_free(Download *download);

// Requests the blob of the shard's latest notice, if there is one.
bool download_want_latest(Download *download, Error *error);

// Takes the worker's messages about downloads, and returns false for any other. The deletion of a
// damaged key is queued, so that the manager stores it again.
bool download_handle(Download *download, const Message *message);

// The time until download_advance() has something to do, or `longest` if that is sooner.
int download_wait_milliseconds(const Download *download, int longest);

// Passes one chunk to the worker, if one is due, or tells the manager of a missing blob. Fails once
// the worker has rejected a blob several times.
bool download_advance(Download *download, Error *error);
