#include "cli/static_worker/serve.h"

#include <unistd.h>

#include "base/cpu.h"
#include "farm/protocol/protocol.h"

#define FIELD(name) offsetof(ServeOptions, name)

const Option SERVE_OPTIONS[] = {
    {"stdio", OPTION_FLAG, FIELD(stdio), .help = "Serve a manager on standard input and output"},
    {"threads", OPTION_INT, FIELD(threads), "N", NULL, "Threads; without it, one for each core", 1,
     MAX_WORKER_THREADS},
    {"silence", OPTION_DURATION, FIELD(silence_seconds), "DURATION", "60s",
     "End once the manager has been silent for this long", 1, 1e7},
    {"cache-dir", OPTION_TEXT, FIELD(cache_dir), "FOLDER",
     .help = "Keep weights here; without it, in flipfarm under $XDG_CACHE_HOME or ~/.cache"},
    {"cache-mb", OPTION_INT, FIELD(cache_megabytes), "N", "512",
     "Keep at most so many MiB of weights on disk; 0 for none", 0, MAX_CACHE_MEGABYTES},
    {"allow-engine", OPTION_LIST, FIELD(allowed_engines), "PROGRAM",
     .help = "Run outside engines whose command has exactly this first word, with any arguments"},
    {0},
};

WorkerSetup serve_setup(const ServeOptions *options, const Kernels *kernels,
                        const atomic_bool *stop) {
    return (WorkerSetup){
        .input = STDIN_FILENO,
        .output = STDOUT_FILENO,
        .threads = options->threads ? options->threads : cpu_count(),
        .kernels = kernels,
        .silence_seconds = options->silence_seconds,
        .stop = stop,
        .disk = disk_cache_at(options->cache_dir, (uint64_t)options->cache_megabytes << 20),
        .allowed_engines = options->allowed_engines,
    };
}

bool serve_stdio(const ServeOptions *options, const Kernels *kernels, const atomic_bool *stop,
                 Error *error) {
    if (!options->stdio)
        return error_set(error, ERROR_INPUT, "say where the manager is: add --stdio");
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        return error_set(error, ERROR_INPUT,
                         "a worker talks to a manager, not a terminal; have --worker exec:COMMAND "
                         "start it, with no -t or --pty in the command");
    WorkerSetup setup = serve_setup(options, kernels, stop);
    return worker_serve(&setup, error) &&
           (!*stop || error_set(error, ERROR_INTERRUPTED, "the worker was told to stop"));
}
