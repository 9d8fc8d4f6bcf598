#include "cli/command.h"
#include "cli/worker/serve.h"

static bool run(const Call *call, Error *error) {
    if (call->common.json || call->common.workers.count > 0)
        return error_set(error, ERROR_INPUT,
                         "--json and --worker are for the manager; a worker takes --threads N");
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    return kernels && serve_stdio(call->settings, kernels, call->stop, error);
}

const Command worker_command = {
    .name = "worker",
    .summary = "Play games for a manager",
    .details = "A manager starts this through --worker exec:COMMAND. It ends with its input. The "
               "program flipfarm-worker does the same, and needs no library.",
    .settings_size = sizeof(ServeOptions),
    .groups = {{.table = SERVE_OPTIONS}},
    .examples = {{"worker --stdio --threads 8", "What the command of an exec: worker runs"}},
    .run = run,
};
