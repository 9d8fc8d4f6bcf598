// A manager and a worker for a kind of task with large results: task N gives the job's blob with
// its first N bytes moved to the end. The manager prints the digest of what its ledger holds.
//
// With +TASKS the tasks are long, and those bytes are each one's input and its addend, as 32-bit
// words. The manager runs a few such jobs, and prints each one's number of sums and their total's
// hash.
//
//   large_results FILE TASKS exec COMMAND
//   large_results FILE TASKS redis URL
//   large_results FILE TASKS ssh KEY KNOWN_HOSTS CONFIG ADDRESS...    (it uploads itself)
//   large_results --stdio ...
//   large_results --redis URL
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/exec/exec_worker.h"
#include "cloud/redis/pool_manager.h"
#include "cloud/redis/pool_worker.h"
#include "cloud/ssh/address.h"
#include "cloud/ssh/ssh_worker.h"
#include "farm/manager/transport.h"

enum { SUMMED_JOBS = 5, MAX_HOSTS = 8 };

static void put_rotation(const void *blob, uint32_t index, Buffer *out) {
    Reader bytes = blob_bytes(blob);
    buffer_put(out, bytes.data + index, bytes.left - index);
    buffer_put(out, bytes.data, index);
}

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
    Reader input;
    for (uint32_t index; source->next(source->context, &index, &input);) {
        Buffer result = {0};
        put_rotation(blob, index, &result);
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

static bool words_add(Reader spec, const Reader *addends, size_t count, Buffer *sum, Error *error) {
    (void)spec, (void)error;
    for (size_t at = 0; at < addends[0].left; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        for (size_t i = 0; i < count; i++)
            word += reader_u32(&(Reader){addends[i].data + at, .left = sizeof word});
        buffer_put_u32(sum, word);
    }
    return true;
}

static bool words_check(Reader spec, Reader sum, uint32_t tasks, uint32_t *fingerprint,
                        Error *error) {
    (void)tasks;
    if (sum.left != reader_u64(&spec) || sum.left % sizeof(uint32_t) != 0)
        return error_set(error, ERROR_SYSTEM, "it has another size");
    for (*fingerprint = 0; sum.left > 0;)
        *fingerprint += reader_u32(&sum);
    return true;
}

static uint32_t words_fingerprint_in(Reader result) {
    return reader_u32(&result);
}

static bool words_run(void *blob, const TaskSource *source, Error *error) {
    uint64_t size = blob_bytes(blob).left;
    Reader input;
    for (uint32_t index, fingerprint; source->next(source->context, &index, &input);) {
        if (!words_check(reader_of(&size, sizeof size), input, 1, &fingerprint, error))
            return false;
        source->finish_with_addend(source->context, index,
                                   reader_of(&fingerprint, sizeof fingerprint), input,
                                   &(TaskCost){0});
    }
    return true;
}

static const Addition ADDITION = {words_add, words_check, words_fingerprint_in};
static const TaskKind WORDS = {"words",   "rotation",     rotation_admit,       rotation_open,
                               words_run, rotation_close, .addition = &ADDITION};
static const TaskKind ROTATION = {"rotation",    "rotation",   rotation_admit,
                                  rotation_open, rotation_run, .close = rotation_close};
static const TaskKind *const KINDS[] = {&ROTATION, &WORDS, NULL};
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

static bool run_summed(Farm *farm, Blob *blob, uint32_t tasks, Error *error) {
    uint64_t size = blob_bytes(blob).left;
    ActiveJob *job = farm_submit(farm, &(JobPlan){
                                           .name = "words",
                                           .kind = &WORDS,
                                           .spec = reader_of(&size, sizeof size),
                                           .blobs = &blob,
                                           .blob_count = 1,
                                           .shape = {tasks, 0, 1, true, true},
                                           .max_result_bytes = sizeof(uint32_t),
                                           .hooks = {put_rotation, rotation_check, .context = blob},
                                           .features = 1,
                                           .max_input_bytes = size,
                                           .max_sum_bytes = size,
                                       });
    bool ok = farm_wait(farm, job, (Progress){0}, &(JobOutcome){0}, error);
    size_t count;
    Blob *const *sums = farm_job_sums(job, &count);
    Reader *terms = memory_new(count, sizeof *terms);
    for (size_t i = 0; i < count; i++)
        terms[i] = blob_bytes(sums[i]);
    Buffer total = {0};
    if (ok && words_add((Reader){0}, terms, count, &total, error))
        printf("%zu %s\n", count, hash_text(hash_of(total.data, total.size)).text);
    buffer_free(&total);
    free(terms);
    farm_release(farm, job);
    return ok;
}

static bool run_rotations(Farm *farm, Blob *blob, uint32_t tasks, Error *error) {
    ActiveJob *job = farm_submit(farm, &(JobPlan){
                                           .name = "rotations",
                                           .kind = &ROTATION,
                                           .blobs = &blob,
                                           .blob_count = 1,
                                           .shape = {tasks, 0, 1, .is_pure = true},
                                           .max_result_bytes = blob_bytes(blob).left,
                                           .hooks = {.check = rotation_check},
                                           .features = 1,
                                       });
    JobOutcome outcome;
    bool ok = farm_wait(farm, job, (Progress){0}, &outcome, error);
    if (ok)
        puts(hash_text(outcome.digest).text);
    farm_release(farm, job);
    return ok;
}

static bool run_job(Farm *farm, char **words, Error *error) {
    Buffer bytes = {0};
    if (!file_read(words[1], MAX_BLOB_BYTES, &bytes, error))
        return false;
    Blob *blob = blob_of_bytes(bytes.data, bytes.size);
    uint32_t tasks = (uint32_t)strtoul(words[2], NULL, 10);
    bool is_summed = words[2][0] == '+', ok = is_summed || run_rotations(farm, blob, tasks, error);
    for (int i = 0; ok && is_summed && i < SUMMED_JOBS; i++)
        ok = run_summed(farm, blob, tasks, error);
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
    SshOptions options = {words[4], words[5], words[6],
                          .programs = {.items = &program, .count = 1}};
    SshFleet *fleet = ssh_fleet_open(farm, &options, FARM_LEASE_SECONDS, LOG, error);
    SshWorker *workers[MAX_HOSTS] = {0};
    char **names = words + 7;
    bool ok = fleet != NULL;
    for (int i = 0; ok && names[i]; i++) {
        SshAddress address;
        ok = ssh_address_parse(names[i], &address, error) &&
             (workers[i] = ssh_worker_start(fleet, names[i], &address.target, error));
    }
    for (int i = 0; ok && names[i]; i++)
        while (farm_worker_state(farm, names[i]) == WORKER_CONNECTING)
            clock_sleep(0.01);
    ok = ok && run_job(farm, words, error);
    for (int i = 0; i < MAX_HOSTS && workers[i]; i++)
        ssh_worker_stop(workers[i]);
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
    else if (ok && count >= 8 && count < 8 + MAX_HOSTS && strcmp(words[3], "ssh") == 0)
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
