// Tasks and audits on their way out to workers.
#include <stdio.h>

#include "base/memory.h"
#include "farm/manager/manager.h"

_Static_assert((int)MAX_LEASE_TASKS <= (int)MAX_ASSIGN_TASKS, "a lease travels in one message");

static void peer_enrol(Peer *peer, ActiveJob *job) {
    Ledger *ledger = job->setup->ledger;
    WorkerReport report = roster_report(peer->manager->roster, peer->number);
    CaughtList returned = {0};
    Error error;
    if (!ledger_worker(ledger, report.name, &peer->id, &error) ||
        !caught_read_returned(ledger, &returned, &error))
        active_job_fail(job, &error);
    peer->was_caught = caught_has(&returned, peer->id);
    caught_free(&returned);
}

static void peer_announce(Peer *peer, ActiveJob *job) {
    const JobPlan *plan = &job->plan;
    Buffer hashes = {0};
    for (size_t i = 0; i < plan->blob_count; i++) {
        Hash hash = blob_hash(plan->blobs[i]);
        buffer_put(&hashes, hash.bytes, HASH_SIZE);
    }
    Message message = {MESSAGE_JOB, job->tag,
                       .job = {.priority = plan->shape.priority,
                               .spec = plan->spec,
                               .blobs = reader_of(hashes.data, hashes.size),
                               .is_fleeting = plan->is_fleeting}};
    message.job.most_threads = schedule_part(job->schedule, peer->number)->most;
    snprintf(message.job.kind, sizeof message.job.kind, "%s", plan->kind->name);
    channel_send(&peer->channel, &message);
    buffer_free(&hashes);
    job->announced[peer->number] = true;
}

void peer_assign(Peer *peer, ActiveJob *job, uint32_t first, uint32_t count) {
    if (peer->id == 0)
        peer_enrol(peer, job);
    active_job_add_worker(job, peer->number);
    if (!job->announced[peer->number])
        peer_announce(peer, job);
    job->started = true;
    peer->had_long_task |= job->plan.shape.is_long;
    if (job->plan.max_input_bytes > MAX_INPUT_BYTES) {
        for (uint32_t i = 0; i < count; i++)
            input_sender_add(&peer->inputs, job, first + i);
        return;
    }
    const JobHooks *hooks = &job->plan.hooks;
    Buffer inputs = {0}, input = {0};
    bool fits = true;
    for (uint32_t i = 0; i < count; i++) {
        buffer_clear(&input);
        if (hooks->input)
            hooks->input(hooks->context, first + i, &input);
        fits &= input.size <= MAX_INPUT_BYTES;
        part_put(&inputs, reader_of(input.data, input.size));
    }
    Assign assign = {first, count, reader_of(inputs.data, inputs.size)};
    if (fits)
        channel_send(&peer->channel, &(Message){MESSAGE_ASSIGN, job->tag, .assign = assign});
    else
        active_job_fail(job, &(Error){ERROR_INPUT, "a task's input is too large for a message"});
    buffer_free(&inputs);
    buffer_free(&input);
}

static bool peer_audit(Peer *peer, ActiveJob *job, double now) {
    if (!peer_may_audit(peer, job))
        return false;
    Scheduler *scheduler = peer->manager->scheduler;
    // One batch, or about half of its work: the first to be trusted must not get all the audits.
    size_t most = (size_t)peer->threads * (size_t)job->plan.shape.tasks_at_once +
                  schedule_part(job->schedule, peer->number)->load / 2;
    Claim *claim = audits_find(&job->audits, peer->number, peer->in_process ? 0 : peer->id, most);
    if (!claim || !scheduler_repeat(scheduler, job->schedule, peer->number, claim->index, now))
        return false;
    peer_assign(peer, job, claim->index, 1);
    audits_lease(&job->audits, claim, peer->number,
                 now + scheduler_overdue_seconds(scheduler, job->schedule, peer->number));
    return true;
}

// Audits are dealt one at a time, from a worker that changes, so that they are spread.
static void dispatch_audits(Manager *manager, ActiveJob *job, double now) {
    for (bool more = job->audits.waiting.count > 0; more;) {
        more = false;
        for (size_t i = 0; i < manager->peer_count; i++) {
            Peer *peer = manager->peers[(i + job->tag + job->done) % manager->peer_count];
            more |= peer->threads > 0 && peer_audit(peer, job, now);
        }
    }
}

// The manager runs one task at a time itself, so that a worker that has passed can take the rest.
static void refer_stranded(Manager *manager, double now) {
    ActiveJob *job;
    Claim claim;
    for (size_t i = 0; (job = manager_job(manager, i)); i++) {
        bool is_long = job->plan.shape.is_long;
        if (job->audits.waiting.count + job->audits.leased_count == 0 ||
            manager_is_refereeing(manager, is_long))
            continue;
        // A slow auditor holds nothing up before the end, and a busy one is soon free.
        bool may_wait = is_long && now - job->incomplete < 1 + 2 * job->schedule->task_seconds &&
                        long_audits_have_auditor(manager, job);
        if (audits_take_stranded(&job->audits, may_wait,
                                 schedule_is_complete(job->schedule) ? now : 0, &claim))
            active_job_refer(job, claim);
    }
}

bool dispatch_tasks(Manager *manager) {
    double now = manager_now(manager);
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++) {
        long_audits_tend(manager, job, now);
        dispatch_audits(manager, job, now);
    }
    refer_stranded(manager, now);
    bool begun = false;
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < manager->peer_count; i++) {
            Peer *peer = manager->peers[i];
            Assignment next;
            if (peer->threads == 0 || !scheduler_next(manager->scheduler, peer->number, now, &next))
                continue;
            job = next.job->owner;
            begun |= !job->started;
            more = true;
            peer_assign(peer, job, next.first, next.count);
            if (job->plan.shape.is_long)
                long_audits_sample(peer, job, next.first);
        }
    }
    return begun;
}
