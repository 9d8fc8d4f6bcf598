// A manager and a worker for a kind of task with large results: task N gives the job's blob with
// its first N bytes moved to the end. The manager prints the digest of what its ledger holds.
//
//   large_results FILE TASKS exec COMMAND
//   large_results FILE TASKS redis URL
//   large_results FILE TASKS ssh ADDRESS KEY KNOWN_HOSTS CONFIG    (it uploads itself)
//   large_results --stdio ...
//   large_results --redis URL
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cloud/exec/exec_worker.h"
#include "cloud/redis/pool_manager.h"
#include "cloud/redis/pool_worker.h"
#include "cloud/ssh/address.h"
#include "cloud/ssh/ssh_worker.h"

static bool rotation_admit(Reader spec, const TextList *programs, Error *error) {
    (void)spec, (void)programs, (void)error;
    return true;
}

static void *rotation_open(const TaskSetup *setup, Error *error) {
    (void)error;
    return blob_retain(setup->blobs[0]);
}

static bool rotation_run(void *blob, const TaskSource *source, Error *error) {
    (void)error;
    Reader bytes = blob_bytes(blob), input;
    for (uint32_t index; source->next(source->context, &index, &input);) {
        Buffer result = {0};
        buffer_put(&result, bytes.data + index, bytes.left - index);
        buffer_put(&result, bytes.data, index);
        source->finish(source->context, index, reader_of(result.data, result.size), &(TaskCost){0});
        buffer_free(&result);
    }
    return true;
}

static void rotation_close(void *blob) {
    blob_release(blob);
}

static bool rotation_check(const void *context, uint32_t index, Reader result, uint64_t *summary,
                           Error *error) {
    (void)context, (void)index, (void)error;
    *summary = result.left;
    return true;
}

static const TaskKind ROTATION = {"rotation",    "rotation",   rotation_admit,
                                  rotation_open, rotation_run, .close = rotation_close};
static const TaskKind *const KINDS[] = {&ROTATION, NULL};
static const atomic_bool NEVER = false;

static void print_line(void *context, const char *line) {
    (void)context;
    fprintf(stderr, "%s\n", line);
}

static const Log LOG = {print_line, NULL};

static bool parse_url(const char *url, RedisAddresses *shards, Error *error) {
    return redis_addresses_parse((TextList){.items = &url, .count = 1}, NULL, shards, error);
}

// On standard input and output, unless there is a URL.
static bool serve(const char *url, Error *error) {
    WorkerSetup worker = {STDIN_FILENO,      STDOUT_FILENO,  1,
                          kernels_builtin(), .stop = &NEVER, .kinds = KINDS};
    if (!url)
        return worker_serve(&worker, error);
    PoolWorkerSetup setup = {.name = "anna", .worker = worker, .log = LOG};
    bool ok = parse_url(url, &setup.addresses, error) && pool_worker_serve(&setup, error);
    free(setup.addresses.items);
    return ok;
}

static bool run_job(Farm *farm, char **words, Error *error) {
    Buffer bytes = {0};
    if (!file_read(words[1], MAX_BLOB_BYTES, &bytes, error))
        return false;
    Blob *blob = blob_of_bytes(bytes.data, bytes.size);
    ActiveJob *job = farm_submit(
        farm, &(JobPlan){
                  .name = "rotations",
                  .kind = &ROTATION,
                  .blobs = &blob,
                  .blob_count = 1,
                  .shape = {(uint32_t)strtoul(words[2], NULL, 10), 0, 1, .is_pure = true},
                  .max_result_bytes = bytes.size,
                  .hooks = {.check = rotation_check},
                  .features = 1,
              });
    JobOutcome outcome;
    bool ok = farm_wait(farm, job, (Progress){0}, &outcome, error);
    if (ok)
        puts(hash_text(outcome.digest).text);
    farm_release(farm, job);
    blob_release(blob);
    buffer_free(&bytes);
    return ok;
}

static bool run_by_exec(Farm *farm, char **words, Error *error) {
    ExecWorker *worker = exec_worker_start(farm, "anna", words[4], error);
    bool ok = worker && run_job(farm, words, error);
    if (worker)
        exec_worker_stop(worker);
    return ok;
}

static bool run_by_redis(Farm *farm, char **words, Error *error) {
    RedisAddresses shards = {0};
    Pool *pool =
        parse_url(words[4], &shards, error) ? pool_open(farm, shards, &NEVER, LOG, error) : NULL;
    bool ok = pool && run_job(farm, words, error);
    pool_close(pool, true);
    free(shards.items);
    return ok;
}

static bool run_by_ssh(Farm *farm, char **words, Error *error) {
    const char *program = words[0];
    SshOptions options = {words[5], words[6], words[7],
                          .programs = {.items = &program, .count = 1}};
    SshAddress address;
    if (!ssh_address_parse(words[4], &address, error))
        return false;
    SshFleet *fleet = ssh_fleet_open(farm, &options, FARM_LEASE_SECONDS, LOG, error);
    SshWorker *worker = fleet ? ssh_worker_start(fleet, "anna", &address.target, error) : NULL;
    bool ok = worker && run_job(farm, words, error);
    if (worker)
        ssh_worker_stop(worker);
    ssh_fleet_close(fleet);
    return ok;
}

// Without audits, every result has come from the worker.
static bool manage(int count, char **words, Error *error) {
    Ledger *ledger = ledger_open(NULL, DATABASE_WRITE, error);
    Farm *farm = ledger
                     ? farm_open(&(FarmSetup){ledger, kernels_builtin(), KINDS, .log = LOG}, error)
                     : NULL;
    bool ok = farm != NULL;
    if (ok && count == 5 && strcmp(words[3], "exec") == 0)
        ok = run_by_exec(farm, words, error);
    else if (ok && count == 5 && strcmp(words[3], "redis") == 0)
        ok = run_by_redis(farm, words, error);
    else if (ok && count == 8 && strcmp(words[3], "ssh") == 0)
        ok = run_by_ssh(farm, words, error);
    else if (ok)
        ok = error_set(error, ERROR_INPUT, "see the top of large_results.c for its arguments");
    farm_close(farm);
    ledger_close(ledger);
    return ok;
}

int main(int argc, char **argv) {
    Error error;
    bool ok = argc > 1 && argv[1][0] == '-'
                  ? serve(strcmp(argv[1], "--redis") == 0 ? argv[2] : NULL, &error)
                  : manage(argc, argv, &error);
    if (!ok)
        print_line(NULL, error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
