#include "farm/manager/active_job.h"

#include <string.h>

#include "base/memory.h"
#include "farm/ledger/ledger_group.h"
#include "farm/protocol/protocol.h"

enum { MAX_BATCH_BYTES = 1 << 20 };

static bool plan_check(const JobPlan *plan, Error *error) {
    if (plan->shape.tasks > MAX_JOB_TASKS)
        return error_set(error, ERROR_INPUT, "a job has at most %d %ss", MAX_JOB_TASKS,
                         plan->kind->noun);
    if (MAX(plan->max_input_bytes, plan->max_sum_bytes) > MAX_BLOB_BYTES)
        return error_set(error, ERROR_INPUT, "an input or a sum has at most %d bytes",
                         MAX_BLOB_BYTES);
    if ((plan->max_input_bytes > MAX_INPUT_BYTES || plan->kind->addition) && !plan->shape.is_long)
        return error_set(error, ERROR_INPUT, "only long tasks may have large inputs or addends");
    return (plan->spec.left <= MAX_SPEC_BYTES && plan->blob_count <= MAX_JOB_BLOBS &&
            plan->max_result_bytes <= MAX_BLOB_BYTES) ||
           error_set(error, ERROR_INPUT,
                     "a job has at most %d bytes of settings, %d files and %d bytes in a result",
                     MAX_SPEC_BYTES, MAX_JOB_BLOBS, MAX_BLOB_BYTES);
}

ActiveJob *active_job_new(const FarmSetup *setup, Ledger *ledger, const JobPlan *plan) {
    ActiveJob *job = memory_new(1, sizeof *job);
    job->setup = setup;
    job->ledger = ledger;
    job->plan = *plan;
    job->plan.name = memory_copy_text(plan->name);
    buffer_put(&job->spec, plan->spec.data, plan->spec.left);
    job->plan.spec = reader_of(job->spec.data, job->spec.size);
    Blob **blobs = (Blob **)memory_new(plan->blob_count + 1, sizeof(Blob *));
    for (size_t i = 0; i < plan->blob_count; i++)
        blobs[i] = blob_retain(plan->blobs[i]);
    job->plan.blobs = blobs;
    Error error;
    job->plan.original = NULL;
    if (!plan_check(plan, &error) ||
        (plan->original &&
         !ledger_find_job(ledger, plan->original, plan->identity, &job->original_id, &error)) ||
        !ledger_open_job(ledger, plan->name, plan->identity, &job->id, &error))
        active_job_fail(job, &error);
    else if (plan->hooks.count)
        job->summaries = memory_new(plan->shape.tasks + 1, sizeof *job->summaries);
    return job;
}

void active_job_free(ActiveJob *job) {
    for (size_t i = 0; i < job->plan.blob_count; i++)
        blob_release(job->plan.blobs[i]);
    free((void *)job->plan.blobs);
    buffer_free(&job->spec);
    free((void *)job->plan.name);
    schedule_free(job->schedule);
    audits_free(&job->audits);
    sum_tree_free(&job->sums);
    buffer_free(&job->batch);
    free(job->summaries);
    free(job->report);
    free(job->recorded);
    free(job->announced);
    free(job->numbers);
    free(job);
}

void active_job_fail(ActiveJob *job, const Error *error) {
    if (!active_job_failed(job))
        job->error = *error;
}

bool active_job_failed(const ActiveJob *job) {
    return job->error.kind != ERROR_NONE;
}

bool active_job_may_go_on(const ActiveJob *job, Error *error) {
    return keep_going(job->setup->stop, error) && keep_going(&job->cancelled, error);
}

void active_job_add_worker(ActiveJob *job, int worker) {
    if ((size_t)worker < job->worker_count)
        return;
    size_t count = 2 * (size_t)worker + 1;
    job->recorded = memory_resize(job->recorded, count, sizeof *job->recorded);
    job->announced = memory_resize(job->announced, count, sizeof *job->announced);
    job->numbers = memory_resize(job->numbers, count, sizeof *job->numbers);
    for (; job->worker_count < count; job->worker_count++) {
        job->recorded[job->worker_count] = job->announced[job->worker_count] = false;
        job->numbers[job->worker_count] = (struct WorkerNumbers){0};
    }
}

static void active_job_each_stored(ActiveJob *job, uint32_t first, uint32_t end,
                                   StoredVisitor visit, void *context) {
    Error error;
    if (!ledger_each_stored(job->ledger, job->id, first, end, visit, context, &error))
        active_job_fail(job, &error);
}

static void active_job_count(ActiveJob *job) {
    const JobHooks *hooks = &job->plan.hooks;
    Schedule *schedule = job->schedule;
    for (; hooks->count && !schedule->halted && job->counted < schedule->shape.tasks &&
           schedule_is_done(schedule, job->counted);
         job->counted++)
        schedule->halted =
            !hooks->count(hooks->context, job->counted, job->summaries[job->counted]);
}

void active_job_recount(ActiveJob *job) {
    if (job->plan.hooks.restart)
        job->plan.hooks.restart(job->plan.hooks.context);
    job->counted = 0;
    job->schedule->halted = false;
    active_job_count(job);
    job->done = job->schedule->done_count;
}

bool active_job_check(const ActiveJob *job, const StoredResult *result, uint64_t *summary,
                      Error *error) {
    const JobPlan *plan = &job->plan;
    if (result->index >= plan->shape.tasks)
        return error_set(error, ERROR_SYSTEM, "the job has no %s %llu", plan->kind->noun,
                         result->index + 1ULL);
    if (result->size > plan->max_result_bytes)
        return error_set(error, ERROR_SYSTEM, "%s %u is over the limit of %zu bytes",
                         plan->kind->noun, result->index + 1, plan->max_result_bytes);
    return plan->hooks.check(plan->hooks.context, result->index,
                             reader_of(result->record, result->size), summary, error);
}

static int64_t translate_worker(ActiveJob *job, Ledger *from, Ledger *to, int64_t worker) {
    Error error;
    if (!ledger_translate_worker(from, to, &worker, &error))
        active_job_fail(job, &error);
    return worker;
}

static int64_t number_in_ledger(ActiveJob *job, int64_t in_farm) {
    return translate_worker(job, job->setup->ledger, job->ledger, in_farm);
}

static Claim stored_claim(ActiveJob *job, const StoredResult *result) {
    Hash hash = task_result_hash(job->plan.kind, reader_of(result->record, result->size));
    int64_t author = translate_worker(job, job->ledger, job->setup->ledger, result->worker);
    return (Claim){result->index, hash, .author = author ? author : NO_AUTHOR};
}

typedef struct {
    ActiveJob *job;
    CaughtList caught, returned;
    Buffer seen; // the numbers of workers
} Loading;

static bool is_first_of_worker(Loading *loading, const StoredResult *result) {
    for (Reader seen = reader_of(loading->seen.data, loading->seen.size); seen.left > 0;)
        if (reader_u64(&seen) == (uint64_t)result->worker)
            return false;
    buffer_put_u64(&loading->seen, (uint64_t)result->worker);
    return true;
}

static bool load_result(void *context, const StoredResult *result, Error *error) {
    Loading *loading = context;
    ActiveJob *job = loading->job;
    if (caught_has(&loading->caught, result->worker))
        return true;
    if (job->summaries && !active_job_check(job, result, &job->summaries[result->index], error))
        return error_prefix(error, "%s %u in the ledger", job->plan.kind->noun, result->index + 1);
    schedule_set_done(job->schedule, result->index, true);
    if (job->plan.shape.is_pure &&
        ((result->index < job->suspect_end && caught_has(&loading->returned, result->worker)) ||
         (job->setup->audit_every > 0 && is_first_of_worker(loading, result))))
        claims_push(&job->audits.waiting, stored_claim(job, result));
    return active_job_may_go_on(job, error);
}

void active_job_load(ActiveJob *job) {
    JobShape shape = job->plan.shape;
    shape.tasks = active_job_failed(job) ? 0 : shape.tasks;
    schedule_free(job->schedule);
    job->schedule = schedule_new(&shape, job);
    sum_tree_free(&job->sums);
    Loading loading = {.job = job};
    Error error;
    active_job_find_suspects(job);
    if (caught_read(job->ledger, &loading.caught, &error) &&
        caught_read_returned(job->ledger, &loading.returned, &error))
        active_job_each_stored(job, 0, job->plan.kind->addition ? 0 : shape.tasks, load_result,
                               &loading);
    else
        active_job_fail(job, &error);
    caught_free(&loading.caught);
    caught_free(&loading.returned);
    buffer_free(&loading.seen);
    active_job_recount(job);
}

void active_job_store(ActiveJob *job, int worker, StoredResult result, uint64_t summary) {
    struct WorkerNumbers *numbers = &job->numbers[worker];
    if (numbers->in_farm != result.worker)
        *numbers = (struct WorkerNumbers){result.worker, number_in_ledger(job, result.worker)};
    result.worker = numbers->in_ledger;
    buffer_put(&job->batch, &result, sizeof result);
    buffer_put(&job->batch, result.record, result.size);
    if (job->batch.size >= MAX_BATCH_BYTES)
        active_job_commit(job);
    if (job->summaries)
        job->summaries[result.index] = summary;
    active_job_count(job);
}

static bool active_job_write_batch(const ActiveJob *job, Error *error) {
    Ledger *ledger = job->ledger;
    if (!database_begin(ledger_database(ledger), error))
        return false;
    bool ok = true;
    for (Reader batch = reader_of(job->batch.data, job->batch.size); ok && batch.left > 0;) {
        StoredResult result;
        reader_copy(&batch, &result, sizeof result);
        result.record = reader_take(&batch, result.size);
        ok = ledger_put_result(ledger, job->id, &result, error);
    }
    return database_end(ledger_database(ledger), ok, error);
}

void active_job_commit(ActiveJob *job) {
    Error error;
    if (job->batch.size > 0 && !active_job_write_batch(job, &error))
        active_job_fail(job, &error);
    buffer_clear(&job->batch);
    if (!active_job_failed(job))
        job->done = job->schedule->done_count;
}

void active_job_refer(ActiveJob *job, Claim claim) {
    Error error;
    if (!referee_submit(job->referee, claim, &error))
        active_job_fail(job, &error);
}

typedef struct {
    ActiveJob *job;
    Claim *claim;
} ClaimSought;

static bool take_claim(void *context, const StoredResult *result, Error *error) {
    (void)error;
    ClaimSought *sought = context;
    *sought->claim = stored_claim(sought->job, result);
    return true;
}

void active_job_compare(ActiveJob *job, int64_t id, Claim later) {
    active_job_commit(job);
    Claim stored = later;
    Error error;
    if (!ledger_each_stored(job->ledger, id, later.index, later.index + 1, take_claim,
                            &(ClaimSought){job, &stored}, &error))
        active_job_fail(job, &error);
    if (hash_equal(stored.result, later.result))
        return;
    active_job_refer(job, stored);
    active_job_refer(job, later);
}

typedef struct {
    Schedule *schedule;
    int64_t worker;
} Revocation;

static bool revoke_result(void *context, const StoredResult *result, Error *error) {
    (void)error;
    const Revocation *revocation = context;
    if (result->worker == revocation->worker)
        schedule_set_done(revocation->schedule, result->index, false);
    return true;
}

uint32_t active_job_reopen(ActiveJob *job, int64_t worker) {
    active_job_commit(job);
    uint32_t before = job->schedule->done_count;
    active_job_each_stored(job, 0, job->schedule->shape.tasks, revoke_result,
                           &(Revocation){job->schedule, number_in_ledger(job, worker)});
    active_job_recount(job);
    audits_drop(&job->audits, worker);
    referee_drop(job->referee, worker);
    job->catches++;
    return before - job->schedule->done_count;
}

void active_job_find_suspects(ActiveJob *job) {
    Error error;
    job->suspect_end = job->plan.shape.tasks;
    if (!job->plan.is_replay && !caught_reach(job->ledger, job->id, &job->suspect_end, &error))
        active_job_fail(job, &error);
}

typedef struct {
    const ActiveJob *job;
    JobOutcome *outcome;
    Hasher hasher;
} Tally;

static bool tally_result(void *context, const StoredResult *result, Error *error) {
    Tally *tally = context;
    Reader essence = task_essence(tally->job->plan.kind, reader_of(result->record, result->size));
    hasher_add(&tally->hasher, essence.data, essence.left);
    tally->outcome->tasks++;
    task_cost_add(&tally->outcome->cost, &result->cost);
    return keep_going(tally->job->setup->stop, error);
}

bool active_job_outcome(const ActiveJob *job, JobOutcome *outcome, Error *error) {
    *outcome = (JobOutcome){.seconds = job->seconds, .was_declined = job->was_declined};
    if (active_job_failed(job)) {
        *error = job->error;
        return false;
    }
    Tally tally = {job, outcome, hasher_start()};
    uint32_t tasks = job->schedule->halted ? job->counted : job->plan.shape.tasks;
    bool ok = ledger_each_stored(job->ledger, job->id, 0, tasks, tally_result, &tally, error);
    outcome->digest = hasher_finish(tally.hasher);
    return ok && (outcome->tasks == tasks ||
                  error_set(error, ERROR_SYSTEM, "the ledger holds %u of the %u %ss of %s",
                            outcome->tasks, tasks, job->plan.kind->noun, job->plan.name));
}
