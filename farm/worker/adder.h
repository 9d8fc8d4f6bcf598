// Adds up the addends that a worker holds, and other hosts' sums, as the manager orders. The work
// is done on other threads, so no call here waits for it.
#pragma once

#include "farm/worker/blob_fetcher.h"
#include "farm/worker/worker_job.h"

typedef struct Adder Adder;

// All are borrowed. `shared` is as in blob_fetcher_new(), and sums are then handed over in it.
Adder *adder_new(MemoryCache *shared, BlobFetcher *fetcher, Channel *channel, int waker,
                 int threads);
void adder_free(Adder *adder); // every job must have been told to stop; accepts NULL

void adder_take_order(Adder *adder, WorkerJob *job, const SumOrder *order);

// Lets another host fetch a sum that is kept here.
void adder_serve(Adder *adder, WorkerJob *job, RelayTransfer relay);

// Once in each turn of the worker's loop.
void adder_tend(Adder *adder);
