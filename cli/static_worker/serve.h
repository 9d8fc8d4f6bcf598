// The body of `flipfarm worker --stdio` and of flipfarm-worker. It must link statically, so it uses
// nothing else of cli/.
#pragma once

#include <stdatomic.h>

#include "base/option.h"
#include "farm/worker/worker.h"

typedef struct {
    bool stdio;
    int threads; // 0 for every core
    double silence_seconds;
    const char *cache_dir; // NULL for the default
    int cache_megabytes;
    TextList allowed_engines;
} ServeOptions;

extern const Option SERVE_OPTIONS[];

// For a worker on standard input and output.
WorkerSetup serve_setup(const ServeOptions *options, const Kernels *kernels,
                        const atomic_bool *stop);

// Serves a manager on standard input and output.
bool serve_stdio(const ServeOptions *options, const Kernels *kernels, const atomic_bool *stop,
                 Error *error);
