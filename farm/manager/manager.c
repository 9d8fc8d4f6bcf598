#include "farm/manager/manager.h"

#include "base/memory.h"

enum {
    BUSY_MILLISECONDS = 25,
    IDLE_MILLISECONDS = 250,
    REMEMBERED_LEASES = 10, // for so many, a worker that has gone is not forgotten
};

static const double COMMIT_SECONDS = 0.1;

void manager_attach(Manager *manager, const char *name, int stream, bool in_process) {
    int number = roster_connect(manager->roster, name);
    manager->peers = (Peer **)memory_reserve((void *)manager->peers, &manager->peer_capacity,
                                             (size_t)number + 1, sizeof(Peer *));
    for (; manager->peer_count <= (size_t)number; manager->peer_count++) {
        Peer *added = manager->peers[manager->peer_count] = memory_new(1, sizeof *added);
        *added = (Peer){.manager = manager, .number = (int)manager->peer_count};
    }
    Peer *peer = manager->peers[number];
    if (peer->connection)
        peer_receive(peer); // it may have said why it ended
    if (peer->connection)
        peer_drop(peer, WORKER_LOST, &(Error){ERROR_SYSTEM, "its connection was replaced"});
    roster_connect(manager->roster, name); // either may have disconnected it
    peer->connection = ++manager->connections;
    peer->in_process = in_process;
    peer->heard = manager_now(manager);
    peer->channel = channel_open(stream, stream);
    blob_sender_join(manager->sender, number, &peer->channel);
    if (roster_state(manager->roster, number) == WORKER_SET_ASIDE)
        peer_disconnect(peer);
    roster_set_state(manager->roster, number, WORKER_CONNECTING, NULL);
}

static void manager_forget(Manager *manager, int worker, int heir) {
    scheduler_forget(manager->scheduler, worker);
    blob_sender_forget(manager->sender, worker);
    if ((size_t)worker < manager->peer_count)
        *manager->peers[worker] = (Peer){.manager = manager, .number = worker};
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++) {
        active_job_add_worker(job, MAX(worker, heir));
        job->recorded[heir] += job->recorded[worker];
        job->recorded[worker] = 0;
    }
}

// A pool's workers come under new names for as long as a run lasts.
static void manager_forget_gone(Manager *manager, double now) {
    double lease = manager->setup->lease_seconds;
    if (now - manager->tidied < lease)
        return;
    manager->tidied = now;
    int worker, heir;
    while (roster_forget(manager->roster, REMEMBERED_LEASES * lease, &worker, &heir))
        manager_forget(manager, worker, heir);
}

bool manager_wants_job(const Manager *manager, int priority) {
    const ActiveJob *job;
    size_t count = 0;
    for (; (job = manager_job(manager, count)); count++)
        if (!job->started && !schedule_is_complete(job->schedule) &&
            job->plan.shape.priority >= priority)
            return false;
    return count < MAX_OPEN_JOBS;
}

bool manager_is_refereeing(const Manager *manager, bool long_tasks) {
    const ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++)
        if (job->plan.shape.is_long == long_tasks && referee_is_busy(job->referee))
            return true;
    return false;
}

void manager_begin_job(Manager *manager, ActiveJob *job) {
    staffing_count_time(manager);
    job->committed = manager_now(manager);
    job->referee = referee_new(&job->plan, manager->setup->kernels, manager->waker);
    intake_discount(manager, job);
    if (job->plan.shape.is_long)
        memory_cache_widen(blob_sender_cache(manager->sender));
    for (size_t i = 0; i < job->plan.blob_count; i++)
        blob_sender_offer(manager->sender, job->plan.blobs[i]);
    // The limit never falls, since a result may come after its job is over.
    size_t result_bytes = job->plan.max_result_bytes;
    size_t bytes =
        MAX(result_bytes > MAX_INLINE_RESULT_BYTES ? result_bytes : 0, job->plan.max_sum_bytes);
    manager->max_upload_bytes = MAX(manager->max_upload_bytes, bytes);
    blob_sender_limit_uploads(manager->sender, manager->max_upload_bytes);
    scheduler_add(manager->scheduler, job->schedule);
    job->unrefused = job->committed;
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i]->threads > 0)
            memory_fit(manager->peers[i], job);
}

void manager_send_ahead(Manager *manager, Blob *blob, bool for_long_tasks) {
    Blob *former = manager->ahead[for_long_tasks];
    blob_sender_offer(manager->sender, manager->ahead[for_long_tasks] = blob);
    if (former)
        blob_sender_withdraw(manager->sender, former);
    blob_release(former);
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = manager->peers[i];
        if (peer->threads > 0 && !peer->in_process && (!for_long_tasks || peer->had_long_task))
            channel_send(&peer->channel,
                         &(Message){MESSAGE_EXPECT_BLOB, .blob = {.hash = blob_hash(blob)}});
        peer->had_long_task &= !for_long_tasks;
    }
}

static bool awaits_audits(const ActiveJob *job) {
    return job->audits.waiting.count + job->audits.leased_count + job->audits.early_count > 0 ||
           referee_is_busy(job->referee);
}

// Returns whether it is over.
static bool manager_tend_job(Manager *manager, ActiveJob *job) {
    if (manager->tended - job->committed >= COMMIT_SECONDS) {
        active_job_commit(job);
        job->committed = manager_now(manager);
    }
    // Ctrl-C reaches child processes too, so it outranks the failures that it causes.
    if (!active_job_may_go_on(job, &job->error))
        return true;
    bool complete = schedule_is_complete(job->schedule);
    if (!complete)
        job->incomplete = manager->tended;
    Error error;
    const Error *halt = manager->halt;
    if (!complete && halt)
        active_job_fail(job, halt);
    else if (!complete && !staffing_check(manager, job, &error))
        active_job_fail(job, &error);
    return active_job_failed(job) ||
           (complete && !awaits_audits(job) && sum_tree_is_in(&job->sums));
}

static void manager_end_job(Manager *manager, ActiveJob *job) {
    active_job_commit(job);
    staffing_count_time(manager);
    if (job->started) {
        job->seconds += manager->unbooked;
        manager->unbooked = 0;
    }
    // A worker's first audit may be among those that are dropped here, so it is due again.
    bool drops_audits = awaits_audits(job);
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = manager->peers[i];
        if (drops_audits)
            *(job->plan.shape.is_long ? &peer->long_sampled : &peer->sampled) &= peer->trusted;
        input_sender_drop(&peer->inputs, job);
    }
    job->audits.early_count = 0;
    referee_free(job->referee);
    scheduler_remove(manager->scheduler, job->schedule, manager_now(manager));
    for (size_t i = 0; i < job->worker_count; i++) {
        if (job->announced[i])
            channel_send(&manager->peers[i]->channel,
                         &(Message){.type = MESSAGE_CANCEL, .tag = job->tag});
        job->announced[i] = false;
    }
    for (size_t i = 0; i < job->plan.blob_count; i++)
        blob_sender_withdraw(manager->sender, job->plan.blobs[i]);
    if (job->plan.shape.is_long) // its bytes go into the next report
        return;
    free(job->report);
    job->report =
        roster_job_reports(manager->roster, job->recorded, job->worker_count, &job->report_count);
}

ActiveJob *manager_tend_jobs(Manager *manager) {
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++)
        intake_rulings(manager, job);
    staffing_count_time(manager);
    for (size_t i = 0; (job = manager_job(manager, i)); i++) {
        if (manager_tend_job(manager, job)) {
            manager_end_job(manager, job);
            break;
        }
    }
    return job;
}

// Only connected peers are waited for: poll() refuses more entries than a process may have files.
static size_t manager_list_waits(Manager *manager) {
    manager->waits = memory_reserve(manager->waits, &manager->wait_capacity,
                                    manager->peer_count + 1, sizeof(struct pollfd));
    size_t count = 0;
    manager->waits[count++] = (struct pollfd){.fd = manager->waker, .events = POLLIN};
    for (size_t i = 0; i < manager->peer_count; i++) {
        const Peer *peer = manager->peers[i];
        if (!peer->connection)
            continue;
        bool writes = peer->channel.unsent.size > 0 || input_sender_is_sending(&peer->inputs) ||
                      blob_sender_is_sending(manager->sender, peer->number);
        manager->waits[count++] = (struct pollfd){.fd = peer->channel.input,
                                                  .events = writes ? POLLIN | POLLOUT : POLLIN};
    }
    return count;
}

void manager_exchange(Manager *manager) {
    // With a job begun, the next should be ready for the workers that have room left.
    int milliseconds = manager_job(manager, 0) ? BUSY_MILLISECONDS : IDLE_MILLISECONDS;
    if (dispatch_tasks(manager))
        milliseconds = 0;
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++)
        sums_tend(manager, job);
    blob_sender_advance(manager->sender, manager_now(manager));
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i]->connection)
            peer_send(manager->peers[i]);
    size_t count = manager_list_waits(manager);
    // Workers are judged by a time from before the wait, so a busy spell of this thread harms none.
    double now = manager_now(manager);
    staffing_was_stopped(manager);
    if (!wait_for_any(manager->waits, count, milliseconds))
        return;
    const struct pollfd *wait = manager->waits;
    if (wait->revents)
        waker_clear(manager->waker);
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = manager->peers[i];
        if (peer->connection && ((++wait)->revents & ~POLLOUT))
            peer_receive(peer);
        if (peer->connection)
            peer_check_time(peer, now);
    }
    manager_forget_gone(manager, now);
}

void manager_shut_down(Manager *manager) {
    for (size_t i = 0; i < manager->peer_count; i++)
        peer_disconnect(manager->peers[i]);
    for (size_t i = 0; i < manager->peer_count; i++)
        free(manager->peers[i]);
    free((void *)manager->peers);
    free(manager->waits);
    for (size_t i = 0; i < COUNT_OF(manager->ahead); i++)
        blob_release(manager->ahead[i]);
}
