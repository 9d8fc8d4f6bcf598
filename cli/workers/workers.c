#include "cli/workers/workers.h"

#include <math.h>
#include <string.h>

#include "base/cpu.h"
#include "base/file.h"
#include "base/memory.h"
#include "cli/args/call.h"
#include "cli/gce/plan_view.h"
#include "cli/workers/gce_workers.h"
#include "cli/workers/redis_workers.h"
#include "cli/workers/ssh_workers.h"
#include "cli/workers/worker_options.h"
#include "cli/workers/worker_set.h"
#include "cloud/exec/exec_worker.h"

enum { MAX_THREADS = 1024 };

static bool parse_threads(const char *address, int *threads, Error *error) {
    static const Option count = {"threads", OPTION_INT, .min = 1, .max = MAX_THREADS};
    return option_parse(&count, address, threads, error);
}

static bool check_threads(const Call *call, const char *address, Error *error) {
    (void)call;
    int threads;
    return parse_threads(address, &threads, error);
}

static bool add_threads(Workers *workers, const char *address, Error *error) {
    int threads;
    return parse_threads(address, &threads, error) &&
           farm_add_threads(workers->farm, threads, error);
}

static bool check_exec(const Call *call, const char *command, Error *error) {
    (void)call;
    return exec_worker_check(command, error);
}

static void stop_exec(void *worker) {
    exec_worker_stop(worker);
}

static void begin_stop_exec(void *worker) {
    exec_worker_begin_stop(worker);
}

static bool add_exec(Workers *workers, const char *command, Error *error) {
    const char *name = workers_unique_name(workers, path_format("exec:%s", command).text);
    ExecWorker *worker = exec_worker_start(workers->farm, name, command, error);
    if (worker)
        workers_keep(workers, (Transport){worker, stop_exec, begin_stop_exec});
    return worker != NULL;
}

static const WorkerKind kinds[] = {
    {"threads:", "threads:N", "Threads of this process", check_threads, add_threads},
    {"exec:", "exec:COMMAND", "Any command that becomes 'flipfarm worker --stdio'", check_exec,
     add_exec},
    {"ssh://", "ssh://[USER@]HOST[:PORT]", "A Linux host with sshd; it needs nothing of flipfarm",
     ssh_workers_check, ssh_workers_add},
    {GCE_PREFIX, "gce://PROJECT/ZONE", "Compute Engine VMs, over SSH", gce_worker_check,
     gce_worker_add},
    {REDIS_PREFIX, REDIS_FORM, "A pool that workers join and leave", NULL, NULL},
};

const WorkerKind *worker_kind_at(size_t index) {
    return index < COUNT_OF(kinds) ? &kinds[index] : NULL;
}

static bool refuse_worker_url(const Call *call, const char *argument, Error *error) {
    for (const WorkerKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (strstr(kind->prefix, "://") &&
            strncmp(argument, kind->prefix, strlen(kind->prefix)) == 0)
            return error_set(error, ERROR_INPUT, "unexpected argument '%s'; %s", argument,
                             command_find_option(call->command, "redis")
                                 ? "a pool's URL follows --redis"
                             : call->command->workers ? "a worker's URL follows --worker"
                                                      : "this command takes no URL there");
    return true;
}

bool workers_refuse_url_arguments(const Call *call, Error *error) {
    for (size_t i = 0; i < call->arguments.count; i++)
        if (!refuse_worker_url(call, call->arguments.items[i], error))
            return false;
    return true;
}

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

// Adds each worker to the farm, or only checks its name if `workers` is NULL.
static bool visit_workers(const Call *call, Workers *workers, Error *error) {
    for (size_t i = 0; i < call->common.workers.count; i++) {
        const char *name = call->common.workers.items[i];
        const WorkerKind *kind = find_kind(name, error);
        if (!kind)
            return false;
        if (!kind->add)
            continue;
        const char *address = name + strlen(kind->prefix);
        if (!(workers ? kind->add(workers, address, error) : kind->check(call, address, error)))
            return error_prefix(error, "--worker %s", kind->form);
    }
    if (!workers)
        return ssh_workers_check_files(call, error) && redis_workers_check(call, error);
    return ssh_workers_follow_files(workers, error) &&
           redis_workers_open(call, workers->farm, &workers->pool, error);
}

bool workers_check(const Call *call, Error *error) {
    return gce_check_vms(call, error) && visit_workers(call, NULL, error) &&
           kernels_choose((KernelChoice)call->common.evaluator, error);
}

static size_t count_named(const Call *call) {
    return call->common.workers.count + call->worker_options->ssh.hosts_files.count;
}

static size_t count_named_threads(const Call *call) {
    size_t count = 0;
    for (size_t i = 0; i < call->common.workers.count; i++)
        count += find_kind(call->common.workers.items[i], &(Error){0}) == &kinds[0];
    return count;
}

bool workers_are_threads(const Call *call) {
    return count_named_threads(call) == count_named(call);
}

bool workers_include_threads(const Call *call) {
    return count_named(call) == 0 || count_named_threads(call) > 0;
}

bool workers_is_dry_run(const Call *call) {
    return call->worker_options->gce.dry_run;
}

bool workers_need_plan(const Call *call) {
    return call->worker_options->gce.vms > 0 || workers_is_dry_run(call);
}

bool workers_plan(const Call *call, const RentalJob *job, Error *error) {
    return !workers_need_plan(call) ||
           (workers_check(call, error) && gce_plan_vms(call, job, error));
}

Workers *workers_open(const Call *call, Ledger *ledger, Error *error) {
    if (!workers_check(call, error))
        return NULL;
    static const char *const FOR_NEW_VMS[] = {
        "machine-type", "spot",   "max-lifetime", "image", "disk-size",
        "network",      "subnet", "secure-boot",  "price", NULL};
    if (!call_given(call, "vms"))
        call_note_unused(call, FOR_NEW_VMS, "without --vms");
    FarmSetup setup = {
        .ledger = ledger,
        .kernels = kernels_choose((KernelChoice)call->common.evaluator, error),
        .log = console_log(call->console),
        .stop = call->stop,
        .lease_seconds = call->worker_options->lease_seconds,
        .patience_seconds = call->worker_options->patience_seconds,
        .audit_every = call->worker_options->audit_every,
    };
    Farm *farm = farm_open(&setup, error);
    if (!farm)
        return NULL;
    Workers *workers = memory_new(1, sizeof *workers);
    *workers = (Workers){.call = call, .farm = farm, .ledger = ledger};
    if (count_named(call) > 0 ? visit_workers(call, workers, error)
                              : farm_add_threads(farm, cpu_count(), error))
        return workers;
    workers_finish(workers, false, error);
    return NULL;
}

Farm *workers_farm(const Workers *workers) {
    return workers->farm;
}

void workers_dismiss_vms(Workers *workers) {
    if (!workers->fleet || workers->fleet_is_dismissed)
        return;
    workers->fleet_is_dismissed = true;
    if (workers->fleet_workers)
        vm_workers_stop(workers->fleet_workers);
    Error left;
    if (!fleet_stop(workers->fleet, &left))
        workers->vms_left = left;
}

bool workers_finish(Workers *workers, bool ok, Error *error) {
    if (!workers)
        return ok;
    const Transport *transports = workers->transports;
    for (size_t i = 0; i < workers->count; i++)
        if (transports[i].begin_stop)
            transports[i].begin_stop(transports[i].self);
    pool_close(workers->pool, ok);
    for (size_t i = workers->count; i-- > 0;)
        transports[i].stop(transports[i].self);
    ssh_fleet_close(workers->ssh_fleet);
    workers_dismiss_vms(workers);
    fleet_close(workers->fleet);
    Error left = workers->vms_left;
    if (left.kind != ERROR_NONE)
        ok = ok ? error_set(error, left.kind, "%s", left.message)
                : error_set(error, error->kind, "%s; also %s", error->message, left.message);
    farm_close(workers->farm);
    for (size_t i = 0; i < workers->names.count; i++)
        free((char *)workers->names.items[i]);
    free(workers->names.items);
    free(workers->transports);
    free(workers);
    return ok;
}

void workers_add_cost(Workers *workers, cJSON *result) {
    workers_dismiss_vms(workers);
    if (workers->fleet) {
        Account *account = fleet_account(workers->fleet);
        spending_add_json(account_spending(account), account_budget(account), result);
    }
}

void workers_print_cost(Workers *workers) {
    if (!workers->fleet)
        return;
    fflush(stdout);
    workers_dismiss_vms(workers);
    Account *account = fleet_account(workers->fleet);
    spending_print(stdout, account_spending(account), account_budget(account));
}

void workers_put_cost(const Workers *workers, Buffer *line) {
    double cost = workers->fleet ? account_spending(fleet_account(workers->fleet)).cost : NAN;
    if (!isnan(cost))
        buffer_printf(line, ", %s", money_text(cost).text);
}

double workers_seconds_paid(const Workers *workers) {
    return workers->fleet ? account_seconds_paid(fleet_account(workers->fleet)) : INFINITY;
}

cJSON *worker_reports_json(const WorkerReport *reports, size_t count) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        cJSON *worker = cJSON_CreateObject();
        json_add_text(worker, "name", reports[i].name);
        json_add_count(worker, "games", reports[i].games);
        json_add_text(worker, "state", reports[i].state);
        json_add_count(worker, "threads", (uint64_t)reports[i].threads);
        json_add_real(worker, "games_per_second", reports[i].games_per_second);
        json_add_count(worker, "weight_bytes", reports[i].weight_bytes);
        json_add_count(worker, "failures", (uint64_t)reports[i].failures);
        json_add_text(worker, "last_error",
                      reports[i].last_error[0] ? reports[i].last_error : NULL);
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
