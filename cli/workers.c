#include "cli/workers.h"

#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"

enum { MAX_THREADS = 1024 };

// Both functions get what follows the prefix.
typedef struct {
    const char *prefix;
    const char *form; // for messages
    bool (*check)(const char *address, Error *error);
    bool (*add)(const Call *call, Farm *farm, const char *address, Error *error);
} WorkerKind;

static bool parse_threads(const char *address, int *threads, Error *error) {
    static const Option count = {"threads", OPTION_INT, .min = 1, .max = MAX_THREADS};
    return option_parse(&count, address, threads, error);
}

static bool check_threads(const char *address, Error *error) {
    int threads;
    return parse_threads(address, &threads, error);
}

static bool add_threads(const Call *call, Farm *farm, const char *address, Error *error) {
    (void)call;
    int threads;
    return parse_threads(address, &threads, error) && farm_add_threads(farm, threads, error);
}

static const WorkerKind kinds[] = {
    {"threads:", "threads:N", check_threads, add_threads},
};

static const WorkerKind *find_kind(const char *name, Error *error) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(name, kinds[i].prefix, strlen(kinds[i].prefix)) == 0)
            return &kinds[i];
    Buffer forms = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        buffer_printf(&forms, "%s%s", i ? " or " : "", kinds[i].form);
    // Only the kind is quoted, since an address may hold a password.
    error_set(error, ERROR_INPUT, "--worker: unknown kind of worker '%.*s'; use %s",
              (int)strcspn(name, ":"), name, buffer_text(&forms));
    buffer_free(&forms);
    return NULL;
}

// Adds each worker to the farm, or only checks its name if `farm` is NULL.
static bool visit_workers(const Call *call, Farm *farm, Error *error) {
    for (size_t i = 0; i < call->common.workers.count; i++) {
        const char *name = call->common.workers.items[i];
        const WorkerKind *kind = find_kind(name, error);
        if (!kind)
            return false;
        const char *address = name + strlen(kind->prefix);
        if (!(farm ? kind->add(call, farm, address, error) : kind->check(address, error)))
            return error_prefix(error, "--worker %s", kind->form);
    }
    return true;
}

bool workers_check(const Call *call, Error *error) {
    return visit_workers(call, NULL, error) &&
           kernels_choose((KernelChoice)call->common.evaluator, error);
}

Farm *workers_open(const Call *call, Ledger *ledger, Error *error) {
    if (!workers_check(call, error))
        return NULL;
    FarmSetup setup = {
        .ledger = ledger,
        .kernels = kernels_choose((KernelChoice)call->common.evaluator, error),
        .log = console_log(call->console),
        .stop = call->stop,
    };
    Farm *farm = farm_open(&setup, error);
    if (!farm)
        return NULL;
    if (call->common.workers.count > 0 ? visit_workers(call, farm, error)
                                       : farm_add_threads(farm, cpu_count(), error))
        return farm;
    farm_close(farm);
    return NULL;
}

cJSON *worker_reports_json(const WorkerReport *reports, size_t count) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        cJSON *worker = cJSON_CreateObject();
        json_add_text(worker, "name", reports[i].name);
        json_add_count(worker, "games", reports[i].games);
        json_add_text(worker, "state", reports[i].state);
        json_add(list, NULL, worker);
    }
    return list;
}

cJSON *workers_json(Farm *farm) {
    size_t count;
    WorkerReport *reports = farm_workers(farm, &count);
    cJSON *list = worker_reports_json(reports, count);
    free(reports);
    return list;
}
