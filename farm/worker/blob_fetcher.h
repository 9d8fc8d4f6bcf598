// How a worker comes by models, and passes them on. It looks in memory, then on disk, then asks the
// manager. Disks and other hosts are dealt with on other threads, so no call here waits for them.
#pragma once

#include "farm/blobs/disk_cache.h"
#include "farm/blobs/memory_cache.h"
#include "farm/protocol/channel.h"

typedef struct Supply Supply;

// Models arrive in `memory`. The waker is woken when supply_tend() has something to do.
// All but `disk` are borrowed.
Supply *supply_new(ModelCache *memory, const DiskCache *disk, Channel *channel, int waker);

// Calls off handovers, and waits until what has arrived is on disk. Accepts NULL.
void supply_free(Supply *supply);

// For a model that is not in memory. Asking again is harmless.
void supply_request(Supply *supply, Hash hash);

// Takes the manager's weights, serve, fetch and call-off messages, and refuses any other.
bool supply_handle(Supply *supply, const Message *message, Error *error);
void supply_tend(Supply *supply);

// Grows while models arrive.
uint64_t supply_progress(const Supply *supply);
