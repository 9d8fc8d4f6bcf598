// Addends on their way in from workers: asked for as sums, and checked against the tasks' results.
#include <math.h>

#include "base/memory.h"
#include "farm/manager/manager.h"

enum {
    SPARE_ADDENDS = 8, // that a worker holds beyond one for each thread

    // A sum is late once it has not moved for a second, the time of so many tasks, and the time in
    // which its parts would be fetched at this rate.
    PATIENT_TASKS = 2,
    SLOWEST_BYTES_PER_SECOND = 10 << 20,
};

Peer *sum_holder(const Manager *manager, const Sum *sum) {
    Peer *peer = manager->peers[sum->worker];
    return peer->connection == sum->connection ? peer : NULL;
}

void sum_order(Peer *peer, const ActiveJob *job, Sum *sum, SumFate fate, Sum *const *parts,
               int count) {
    Buffer list = {0};
    for (int i = 0; i < count; i++)
        sum_part_put(&list,
                     &(SumPart){parts[i]->task_count, parts[i]->fingerprint, parts[i]->relay});
    SumOrder order = {sum->number, fate, (uint32_t)job->plan.max_sum_bytes,
                      reader_of(sum->tasks.data, count > 0 ? 0 : sum->tasks.size),
                      reader_of(list.data, list.size)};
    channel_send(&peer->channel, &(Message){MESSAGE_ADD, job->tag, .order = order});
    buffer_free(&list);
    sum->stage = fate == SUM_SEND ? STAGE_SENDING : STAGE_ADDING;
    sum->since = manager_now(peer->manager);
}

static void sum_reopen(ActiveJob *job, Sum *sum, Error cause) {
    sum_tree_drop(&job->sums, sum);
    for (Reader tasks = reader_of(sum->tasks.data, sum->tasks.size); tasks.left > 0;)
        schedule_set_done(job->schedule, reader_u32(&tasks), false);
    buffer_put(&job->sums.losses, sum->tasks.data, sum->tasks.size);
    active_job_recount(job);
    if (sum->losses + 1 < MAX_FAILURES)
        return;
    error_prefix(&cause, "a sum of %s has been lost %d times", job->plan.name, MAX_FAILURES);
    active_job_fail(job, &cause);
}

// One that cannot be sent is dealt with when the sums are next tended.
void sum_retrieve(Manager *manager, const ActiveJob *job, Sum *sum) {
    Peer *holder = sum_holder(manager, sum);
    if (holder && !sum->is_tainted)
        sum_order(holder, job, sum, SUM_SEND, &sum, 1);
    else
        sum->stage = STAGE_SENDING;
}

void sum_take_apart(Manager *manager, ActiveJob *job, Sum *group) {
    sum_tree_drop(&job->sums, group);
    for (int i = 0; i < group->part_count; i++)
        if (group->parts[i]->stage == STAGE_INSIDE)
            sum_retrieve(manager, job, group->parts[i]);
}

static void sum_refuse(Manager *manager, ActiveJob *job, Sum *sum, const Error *cause) {
    sum_take_apart(manager, job, sum);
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
        sum_order(peer, job, sum, SUM_SEND, NULL, 0);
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

static void peer_take_kept(Peer *peer, ActiveJob *job, const SumNotice *notice) {
    Sum *sum = peer_find_sum(peer, job, notice->number);
    if (!sum || sum->stage != STAGE_ADDING)
        return;
    sum->stage = STAGE_KEPT;
    sum->since = peer->heard;
    sum->relay = (RelayTransfer){.hash = notice->hash,
                                 .size = MIN(notice->size, (uint32_t)job->plan.max_sum_bytes)};
    sum_relay_succeed(peer->manager, sum);
}

static bool peer_take_sum(Peer *peer, ActiveJob *job, const SumNotice *notice, Error *error) {
    BlobSender *sender = peer->manager->sender;
    Blob *blob = peer->in_process ? memory_cache_take_over(blob_sender_cache(sender), notice->hash)
                                  : blob_sender_take_upload(sender, peer->number, notice->hash);
    if (!blob)
        return error_set(error, ERROR_SYSTEM, "it names a sum that it has not sent");
    Sum *sum = peer_find_sum(peer, job, notice->number);
    Error cause;
    if (sum && sum_check(job, sum, blob_bytes(blob), &cause)) {
        sum_tree_receive(&job->sums, sum, blob);
        sum_relay_succeed(peer->manager, sum);
    } else if (sum) {
        sum_refuse(peer->manager, job, sum, &cause);
    }
    peer->useful += sum != NULL;
    blob_release(blob);
    return true;
}

static void peer_take_failure(Peer *peer, ActiveJob *job, const SumFailure *failure) {
    Sum *sum = peer_find_sum(peer, job, failure->number);
    if (sum && sum->part_count > 0)
        sum_relay_fail(peer->manager, job, sum, failure->cause.message);
    else if (sum && failure->is_wrong)
        sum_refuse(peer->manager, job, sum, &failure->cause);
    else if (sum)
        sum_reopen(job, sum, peer_name_error(peer, failure->cause));
}

bool sums_handle(Peer *peer, ActiveJob *job, const Message *message, Error *error) {
    if (job)
        schedule_part(job->schedule, peer->number)->is_late = false;
    if (message->type == MESSAGE_SUM_FAILED)
        peer_take_failure(peer, job, &message->sum_failure);
    else if (message->sum.is_sent)
        return peer_take_sum(peer, job, &message->sum, error);
    else
        peer_take_kept(peer, job, &message->sum);
    return true;
}

// Each loss doubles the wait, in case it is only slow.
static bool sum_is_late(const Peer *holder, const ActiveJob *job, const Sum *sum, double now) {
    double seconds = ldexp(1 + PATIENT_TASKS * job->schedule->task_seconds, sum->losses);
    for (int i = 0; i < sum->part_count; i++)
        seconds += (double)sum->parts[i]->relay.size / SLOWEST_BYTES_PER_SECOND;
    return !holder->in_process &&
           now - MAX(sum->since, holder->uploaded) > MIN(seconds, job->setup->lease_seconds);
}

static void sum_give_up(Peer *holder, ActiveJob *job, Sum *sum) {
    if (sum->part_count > 0) {
        sum_relay_fail(holder->manager, job, sum, "it took too long");
        return;
    }
    Error cause = peer_name_error(holder, (Error){ERROR_SYSTEM, "its sum is late"});
    log_line(job->setup->log, "doing %u %s%s of %s again: %s", sum->task_count,
             job->plan.kind->noun, sum->task_count == 1 ? "" : "s", job->plan.name, cause.message);
    schedule_part(job->schedule, holder->number)->is_late = true;
    sum_reopen(job, sum, cause);
}

// Its worker is to blame once all of its parts, if it has any, have come and are right.
static void sum_judge(Manager *manager, ActiveJob *job, Sum *sum) {
    int right = 0;
    for (int i = 0; i < sum->part_count; i++) {
        right += sum->parts[i]->stage == STAGE_RECEIVED;
        if (sum->parts[i]->stage == STAGE_GONE)
            sum->stage = STAGE_GONE;
    }
    if (right < sum->part_count)
        return;
    Error cause = sum->fault;
    cause.kind = ERROR_SYSTEM;
    error_prefix(&cause, "its sum for %s is wrong", job->plan.name);
    intake_punish(manager, job, sum->author, &cause);
}

static void sum_ask_if_due(Peer *holder, const ActiveJob *job, Sum *sum) {
    if (!scheduler_awaits(holder->manager->scheduler, job->schedule, holder->number))
        sum_order(holder, job, sum, sum_relay_has_use(holder, job) ? SUM_KEEP : SUM_SEND, NULL, 0);
    else if (sum->task_count >= (uint32_t)holder->threads + SPARE_ADDENDS)
        sum_order(holder, job, sum, SUM_SEND, NULL, 0);
}

static void sum_tend(Manager *manager, ActiveJob *job, Sum *sum, double now) {
    if (sum->stage == STAGE_GONE || sum->stage == STAGE_INSIDE ||
        (sum->stage == STAGE_RECEIVED && !sum->is_tainted))
        return;
    Peer *holder = sum_holder(manager, sum);
    if (sum->stage == STAGE_WRONG && !sum->is_tainted)
        sum_judge(manager, job, sum);
    else if (sum->part_count > 0 && (!holder || sum->is_tainted))
        sum_take_apart(manager, job, sum);
    else if (!holder)
        sum_reopen(job, sum, (Error){ERROR_SYSTEM, "its worker was lost"});
    else if (sum->stage == STAGE_OPEN)
        sum_ask_if_due(holder, job, sum);
    else if (sum->stage == STAGE_KEPT)
        sum_relay_pass_on(manager, job, sum, now);
    else if (sum_is_late(holder, job, sum, now))
        sum_give_up(holder, job, sum);
}

void sums_tend(Manager *manager, ActiveJob *job) {
    for (size_t i = 0; i < job->sums.count; i++)
        sum_tend(manager, job, job->sums.sums[i], manager->tended);
}
