// The worker's side of the protocol. It needs neither SQLite, cJSON nor OpenBLAS.
#pragma once

#include <stdatomic.h>

#include "base/option.h"
#include "farm/blobs/disk_cache.h"
#include "farm/blobs/memory_cache.h"
#include "farm/tasks/task_kind.h"

typedef struct {
    int input, output; // borrowed, and possibly the same
    int threads;
    const Kernels *kernels;
    double silence_seconds; // how long the manager may be silent; 0 for the default

    // Once set, the worker sends its results, hands back the rest and ends. May be NULL.
    const atomic_bool *stop;

    // Only for a worker in the manager's process, which then copies no weights and never times out.
    MemoryCache *shared_blobs;

    DiskCache disk; // {0} keeps nothing on disk

    // See allowlist_check(). A worker in the manager's process runs any engine.
    TextList allowed_engines;

    const TaskKind *const *kinds; // see task_kind_find()
    uint64_t memory_bytes;        // that it may use; 0 for what the host allows
} WorkerSetup;

// Serves a manager until its input ends or *stop is set. Fails if the manager falls silent,
// breaks the protocol or asks for an engine that is not allowed.
bool worker_serve(const WorkerSetup *setup, Error *error);
