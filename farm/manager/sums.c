// Addends on their way in from workers: asked for as sums, and checked against the tasks' results.
#include <math.h>

#include "base/memory.h"
#include "farm/manager/manager.h"

enum {
    SPARE_ADDENDS = 8, // that a worker holds beyond one for each thread
    PATIENT_TASKS = 2, // a sum that has not moved for as long as these take is late
};

static const double LATE_SECONDS = 1; // on top of that

// NULL if it has gone since.
static Peer *sum_holder(const Manager *manager, const Sum *sum) {
    Peer *peer = manager->peers[sum->worker];
    return peer->connection == sum->connection ? peer : NULL;
}

static void sum_order(Peer *peer, const ActiveJob *job, Sum *sum, SumFate fate, Reader tasks,
                      Reader parts) {
    SumOrder order = {sum->number, fate, (uint32_t)job->plan.max_sum_bytes, tasks, parts};
    channel_send(&peer->channel, &(Message){MESSAGE_ADD, job->tag, .order = order});
    sum->stage = fate == SUM_SEND ? STAGE_SENDING : STAGE_ADDING;
    sum->since = manager_now(peer->manager);
}

static void sum_order_own(Peer *peer, const ActiveJob *job, Sum *sum, SumFate fate) {
    sum_order(peer, job, sum, fate, reader_of(sum->tasks.data, sum->tasks.size), (Reader){0});
}

static void sum_reopen(ActiveJob *job, Sum *sum) {
    sum_tree_drop(&job->sums, sum);
    for (Reader tasks = reader_of(sum->tasks.data, sum->tasks.size); tasks.left > 0;)
        schedule_set_done(job->schedule, reader_u32(&tasks), false);
    buffer_put(&job->sums.losses, sum->tasks.data, sum->tasks.size);
    active_job_recount(job);
    if (sum->losses + 1 < MAX_FAILURES)
        return;
    Error error = sum->fault;
    error_prefix(&error, "a sum of %s has been lost %d times", job->plan.name, MAX_FAILURES);
    active_job_fail(job, &error);
}

static void sum_lose(ActiveJob *job, Sum *sum, const Error *cause) {
    sum->fault = *cause;
    sum_reopen(job, sum);
}

static void sum_refuse(Sum *sum, const Error *cause) {
    sum->fault = *cause;
    sum->stage = STAGE_WRONG;
}

void sums_take_result(Peer *peer, ActiveJob *job, const StoredResult *result, bool is_first) {
    Sum *sum = sum_tree_open(&job->sums, peer->connection);
    if (!is_first) {
        Reader task = reader_of(&result->index, sizeof result->index);
        if (!sum || !sum_has_task(sum, result->index))
            channel_send(&peer->channel, &(Message){MESSAGE_ADD, job->tag,
                                                    .order = {.fate = SUM_DISCARD, .tasks = task}});
        return;
    }
    if (!sum)
        sum = sum_tree_add(&job->sums, peer->number, peer->connection, peer->id);
    Reader bytes = reader_of(result->record, result->size);
    sum_tree_add_task(&job->sums, sum, result->index,
                      job->plan.kind->addition->fingerprint_in(bytes));
    // Adding may be what brings a worker down.
    if (peer->in_process || sum->losses >= SUSPECT_FAILURES)
        sum_order_own(peer, job, sum, SUM_SEND);
}

static bool sum_check(const ActiveJob *job, const Sum *sum, Reader bytes, Error *error) {
    const JobPlan *plan = &job->plan;
    if (bytes.left > plan->max_sum_bytes)
        return error_set(error, ERROR_SYSTEM, "its %zu bytes are over the limit of %zu", bytes.left,
                         plan->max_sum_bytes);
    uint32_t fingerprint;
    return plan->kind->addition->check(plan->spec, bytes, sum->task_count, &fingerprint, error) &&
           (fingerprint == sum->fingerprint ||
            error_set(error, ERROR_SYSTEM, "it does not match the results that came before it"));
}

// NULL unless the worker has been asked for it, and it is still wanted.
static Sum *peer_find_sum(const Peer *peer, const ActiveJob *job, uint32_t number) {
    Sum *sum = job ? sum_tree_find(&job->sums, number) : NULL;
    return sum && sum->connection == peer->connection && !sum->is_tainted &&
                   (sum->stage == STAGE_SENDING || sum->stage == STAGE_ADDING)
               ? sum
               : NULL;
}

static bool peer_take_sum(Peer *peer, ActiveJob *job, const SumNotice *notice, Error *error) {
    BlobSender *sender = peer->manager->sender;
    Blob *blob = peer->in_process ? memory_cache_take_over(blob_sender_cache(sender), notice->hash)
                                  : blob_sender_take_upload(sender, peer->number, notice->hash);
    if (!blob)
        return error_set(error, ERROR_SYSTEM, "it names a sum that it has not sent");
    Sum *sum = peer_find_sum(peer, job, notice->number);
    Error cause;
    if (sum && sum_check(job, sum, blob_bytes(blob), &cause))
        sum_tree_receive(&job->sums, sum, blob);
    else if (sum)
        sum_refuse(sum, &cause);
    peer->useful += sum != NULL;
    blob_release(blob);
    return true;
}

static void peer_take_failure(Peer *peer, ActiveJob *job, const SumFailure *failure) {
    Sum *sum = peer_find_sum(peer, job, failure->number);
    if (!sum)
        return;
    Error cause = peer_name_error(peer, failure->cause);
    if (failure->is_wrong)
        sum_refuse(sum, &failure->cause);
    else
        sum_lose(job, sum, &cause);
}

bool sums_handle(Peer *peer, ActiveJob *job, const Message *message, Error *error) {
    if (job)
        schedule_part(job->schedule, peer->number)->is_late = false;
    if (message->type == MESSAGE_SUM)
        return peer_take_sum(peer, job, &message->sum, error);
    peer_take_failure(peer, job, &message->sum_failure);
    return true;
}

// Each loss doubles the wait, in case it is only slow.
static bool sum_is_late(const Peer *holder, const ActiveJob *job, const Sum *sum, double now) {
    double seconds = ldexp(LATE_SECONDS + PATIENT_TASKS * job->schedule->task_seconds, sum->losses);
    return !holder->in_process &&
           now - MAX(sum->since, holder->uploaded) > MIN(seconds, job->setup->lease_seconds);
}

static void sum_give_up(Peer *holder, ActiveJob *job, Sum *sum) {
    Error cause = peer_name_error(holder, (Error){ERROR_SYSTEM, "its sum is late"});
    log_line(job->setup->log, "doing %u %ss of %s again: %s", sum->task_count, job->plan.kind->noun,
             job->plan.name, cause.message);
    schedule_part(job->schedule, holder->number)->is_late = true;
    sum_lose(job, sum, &cause);
}

static void sum_punish(Manager *manager, ActiveJob *job, Sum *sum) {
    Error cause = sum->fault;
    cause.kind = ERROR_SYSTEM;
    error_prefix(&cause, "its sum for %s is wrong", job->plan.name);
    intake_punish(manager, job, sum->author, &cause);
}

static void sum_tend(Manager *manager, ActiveJob *job, Sum *sum, double now) {
    Peer *holder = sum_holder(manager, sum);
    if (sum->stage == STAGE_GONE || sum->stage == STAGE_RECEIVED)
        return;
    if (sum->stage == STAGE_WRONG) {
        sum_punish(manager, job, sum);
    } else if (!holder) {
        sum_lose(job, sum, &(Error){ERROR_SYSTEM, "its worker was lost"});
    } else if (sum->stage == STAGE_OPEN) {
        if (sum->task_count >= (uint32_t)holder->threads + SPARE_ADDENDS ||
            !scheduler_awaits(manager->scheduler, job->schedule, holder->number))
            sum_order_own(holder, job, sum, SUM_SEND);
    } else if (sum_is_late(holder, job, sum, now)) {
        sum_give_up(holder, job, sum);
    }
}

void sums_tend(Manager *manager, ActiveJob *job) {
    for (size_t i = 0; i < job->sums.count; i++)
        sum_tend(manager, job, job->sums.sums[i], manager->tended);
}
