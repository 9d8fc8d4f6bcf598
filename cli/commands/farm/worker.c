// `flipfarm worker`: play games for a manager.
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/args/command.h"
#include "cli/static_worker/serve.h"
#include "cli/workers/worker_options.h"
#include "cloud/redis/keys.h"
#include "cloud/redis/pool_worker.h"

enum { AFTER_RUN_EXIT, AFTER_RUN_WAIT };

typedef struct {
    ServeOptions serve;
    TextList urls;
    const char *name, *password_file;
    int after_run;
} Settings;

#define FIELD(name) offsetof(Settings, name)

static const Option pool_options[] = {
    {"redis", OPTION_LIST, FIELD(urls), "URL",
     .help = "Join the pool at " REDIS_FORM "; repeat it for each shard"},
    {"name", OPTION_TEXT, FIELD(name), "NAME",
     .help = "The worker's name in results; without it, HOST-PID"},
    {"after-run", OPTION_CHOICE, FIELD(after_run), "exit|wait", "exit",
     .help = "Once the run has ended, exit or wait for the next"},
    {0},
};

static Path default_name(void) {
    char host[80] = "";
    gethostname(host, sizeof host - 1);
    return path_format("%s-%d", host, (int)getpid());
}

static bool serve_pool(const Call *call, const Kernels *kernels, Error *error) {
    const Settings *settings = call->settings;
    Path name = default_name();
    PoolWorkerSetup setup = {
        .name = settings->name ? settings->name : name.text,
        .waits_after_run = settings->after_run == AFTER_RUN_WAIT,
        .worker = serve_setup(&settings->serve, kernels, call->stop),
        .log = console_log(call->console),
    };
    if (!worker_name_check(setup.name, error))
        return error_prefix(error, "--name");
    PasswordFile file = {settings->password_file, call->common.encoding};
    if (!redis_addresses_parse(settings->urls, &file, &setup.addresses, error))
        return error_prefix(error, "--redis");
    bool ok = pool_worker_serve(&setup, error);
    free(setup.addresses.items);
    return ok;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    if (call->common.json || call->common.workers.count > 0)
        return error_set(error, ERROR_INPUT,
                         "--json and --worker are for the manager; a worker takes --threads N");
    if (settings->serve.stdio == (settings->urls.count > 0))
        return error_set(error, ERROR_INPUT,
                         "say where the manager is: add --stdio or --redis URL, but not both");
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    if (!kernels)
        return false;
    return settings->serve.stdio ? serve_stdio(&settings->serve, kernels, call->stop, error)
                                 : serve_pool(call, kernels, error);
}

const Command worker_command = {
    .name = "worker",
    .summary = "Play games for a manager",
    .details = "With --stdio, a manager starts this through --worker exec:COMMAND, and it ends "
               "with its input; the program flipfarm-worker does the same, and needs no library. "
               "With --redis, it joins the pool of a manager that has --worker redis://HOST.",
    .ignores = "json size seed worker",
    .settings_size = sizeof(Settings),
    .groups = {{SERVE_OPTIONS, FIELD(serve), NULL},
               {pool_options, 0, "In a Redis pool"},
               {REDIS_PASSWORD_OPTIONS, FIELD(password_file), NULL}},
    .examples = {{"worker --stdio --threads 8", "What the command of an exec: worker runs"},
                 {"worker --redis redis://queue --after-run wait",
                  "Play for one run after another"}},
    .run = run,
};
