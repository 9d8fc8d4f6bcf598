// How a worker comes by models, and passes them on. It looks in memory, then on disk, then asks the
// manager. Disks and other hosts are dealt with on other threads, so no call here waits for them.
#pragma once

#include "farm/blobs/disk_cache.h"
#include "farm/blobs/memory_cache.h"
#include "farm/protocol/channel.h"

typedef struct BlobFetcher BlobFetcher;

// Models arrive in `memory`. The waker is woken when blob_fetcher_tend() has something to do.
// All but `disk` are borrowed.
BlobFetcher *blob_fetcher_new(ModelCache *memory, const DiskCache *disk, Channel *channel,
                              int waker);

// Calls off handovers, and waits until what has arrived is on disk. Accepts NULL.
void blob_fetcher_free(BlobFetcher *fetcher);

// For a model that is not in memory. Asking again is harmless.
void blob_fetcher_request(BlobFetcher *fetcher, Hash hash);

// Takes the manager's weights, serve, fetch and call-off messages, and refuses any other.
bool blob_fetcher_handle(BlobFetcher *fetcher, const Message *message, Error *error);
void blob_fetcher_tend(BlobFetcher *fetcher);

// Grows while models arrive.
uint64_t blob_fetcher_progress(const BlobFetcher *fetcher);
