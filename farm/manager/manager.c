#include "farm/manager/manager.h"

#include "base/memory.h"
#include "farm/ledger/caught.h"

enum { BUSY_MILLISECONDS = 25, IDLE_MILLISECONDS = 250 };

static const double COMMIT_SECONDS = 0.1;
static const double LONG_STOP_SECONDS = 2, EXCUSED_SECONDS = 3;
static const double ADVANCING_SECONDS = 1.5 * HEARTBEAT_SECONDS;

bool manager_was_stopped(Manager *manager) {
    double stopped = awake_clock_stopped_seconds(manager->clock);
    if (stopped - manager->stopped >= LONG_STOP_SECONDS)
        manager->excused = manager_now(manager) + EXCUSED_SECONDS;
    manager->stopped = stopped;
    return manager_now(manager) < manager->excused;
}

void manager_attach(Manager *manager, int number, int stream, bool in_process) {
    manager->peers =
        memory_reserve(manager->peers, &manager->peer_capacity, (size_t)number + 1, sizeof(Peer *));
    for (; manager->peer_count <= (size_t)number; manager->peer_count++) {
        Peer *added = manager->peers[manager->peer_count] = memory_new(1, sizeof *added);
        *added = (Peer){.manager = manager, .number = (int)manager->peer_count};
    }
    Peer *peer = manager->peers[number];
    if (peer->connected)
        peer_receive(peer); // it may have said why it ended
    if (peer->connected)
        peer_drop(peer, WORKER_LOST, &(Error){ERROR_SYSTEM, "its connection was replaced"});
    peer->connected = true;
    peer->in_process = in_process;
    peer->heard = manager_now(manager);
    peer->channel = channel_open(stream, stream);
    blob_sender_join(manager->sender, number, &peer->channel);
    if (roster_state(manager->roster, number) == WORKER_SET_ASIDE)
        peer_disconnect(peer);
    roster_set_state(manager->roster, number, WORKER_CONNECTING, NULL);
}

void manager_begin_job(Manager *manager, Ticket *ticket) {
    manager->ticket = ticket;
    manager->staffed = manager->tended = manager->worked = ticket->committed = manager_now(manager);
    ticket->auditor = auditor_new(&ticket->order, manager->setup->kernels, manager->waker);
    ticket_find_suspects(ticket);
    ticket_audit_stored(ticket);
    for (int i = 0; i < 2; i++) {
        manager->offered[i] =
            ticket->order.models[i] ? blob_of_model(ticket->order.models[i]) : NULL;
        if (manager->offered[i])
            blob_sender_offer(manager->sender, manager->offered[i]);
    }
    for (size_t i = 0; i < manager->peer_count; i++) {
        manager->peers[i]->recorded = 0;
        manager->peers[i]->idle_until = 0;
        if (manager->peers[i]->threads > 0)
            peer_join_job(manager->peers[i]);
    }
}

uint32_t manager_catch(Manager *manager, int64_t worker) {
    Ticket *ticket = manager->ticket;
    Ledger *ledger = manager->setup->ledger;
    Error error;
    uint32_t games = ticket_reopen(ticket, worker);
    if (!caught_add(ledger, worker, ticket->order.keeps_caught_games, &error))
        ticket_fail(ticket, &error);
    ticket_find_suspects(ticket);
    auditor_forget(ticket->auditor, worker);
    manager->caught++;
    return games;
}

// The worker may be one of an earlier process, known only to the ledger.
static void manager_punish(Manager *manager, Claim claim) {
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "its game %u differs from a replay here", claim.index + 1);
    for (size_t i = 0; i < manager->peer_count; i++) {
        if (manager->peers[i]->id == claim.worker) {
            peer_catch(manager->peers[i]);
            peer_drop(manager->peers[i], WORKER_SET_ASIDE, &cause);
            return;
        }
    }
    uint32_t games = manager_catch(manager, claim.worker);
    if (games > 0)
        log_line(manager->setup->log, "playing again the %u games of an earlier worker: %s", games,
                 cause.message);
}

// A broken worker may be in a long game that clears it, so its time counts only once it fails.
// One that has stalled stops the count only while it shows progress.
static double manager_unstaffed_seconds(Manager *manager, double now) {
    double until = now;
    bool advancing = false;
    for (size_t i = 0; i < manager->peer_count; i++) {
        const Peer *peer = manager->peers[i];
        if (peer->threads > 0 && peer->stalled) {
            advancing |= now - peer->advanced < ADVANCING_SECONDS;
        } else if (peer->threads > 0) {
            until = manager->dropped;
            if (!scheduler_is_broken(manager->ticket->scheduler, peer->number))
                manager->staffed = now;
        }
    }
    if (advancing)
        manager->staffed = MIN(now, manager->staffed + now - manager->tended);
    return until - manager->staffed;
}

static bool manager_check_workers(Manager *manager, double now, Error *error) {
    double unstaffed = manager_unstaffed_seconds(manager, now);
    uint32_t culprit;
    bool has_culprit = scheduler_culprit(manager->ticket->scheduler, &culprit);
    bool spent = roster_is_spent(manager->roster);
    double patience = manager->setup->patience_seconds;
    if (!has_culprit && !spent && unstaffed <= patience)
        return true;

    *error = roster_last_failure(manager->roster);
    if (error->kind == ERROR_NONE)
        error_set(error, ERROR_SYSTEM, "none has connected");
    if (has_culprit)
        return error_prefix(error, "game %u of %s brings down every worker that plays it",
                            culprit + 1, manager->ticket->name);
    if (spent)
        return error_prefix(error, "no worker is left");
    return error_prefix(error, "no worker has been ready for %g seconds", patience);
}

// The time since the last look counts as the job was found then.
static void manager_count_time(Manager *manager, double now, bool complete) {
    Ticket *ticket = manager->ticket;
    if (manager->lacks_workers)
        manager->seconds_without_workers = manager->seconds_without_workers + now - manager->tended;
    else if (ticket->started)
        ticket->seconds += now - manager->tended;
    manager->tended = now;
    if (manager->lacks_workers)
        manager->worked = now;
    bool lacks = !complete;
    for (size_t i = 0; lacks && i < manager->peer_count; i++)
        lacks = manager->peers[i]->threads == 0;
    manager->lacks_workers = lacks;
}

void manager_count_stall(Manager *manager) {
    Ticket *ticket = manager->ticket;
    double idle = manager->tended - manager->worked;
    if (!ticket || idle < ADVANCING_SECONDS || ticket_is_complete(ticket))
        return;
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i]->in_process && manager->peers[i]->threads > 0)
            return;
    manager->seconds_without_workers = manager->seconds_without_workers + idle;
    ticket->seconds = MAX(0, ticket->seconds - idle);
    manager->worked = manager->tended;
}

bool manager_tend_job(Manager *manager) {
    Ticket *ticket = manager->ticket;
    Claim claim;
    while (auditor_take_false(ticket->auditor, &claim))
        manager_punish(manager, claim);
    double now = manager_now(manager);
    if (now - ticket->committed >= COMMIT_SECONDS) {
        ticket_commit(ticket);
        ticket->committed = manager_now(manager);
    }
    // Ctrl-C reaches child processes too, so it outranks the failures that it causes.
    if (!ticket_may_go_on(ticket, &ticket->error))
        return true;
    bool complete = ticket_is_complete(ticket);
    Error error;
    if (!complete && !manager_check_workers(manager, now, &error))
        ticket_fail(ticket, &error);
    manager_count_time(manager, now, complete);
    return ticket_failed(ticket) || (complete && auditor_backlog(ticket->auditor) == 0);
}

void manager_end_job(Manager *manager) {
    Ticket *ticket = manager->ticket;
    ticket_commit(ticket);
    manager_count_time(manager, manager_now(manager), true);
    auditor_free(ticket->auditor);
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i]->threads > 0)
            channel_send(&manager->peers[i]->channel,
                         &(Message){.type = MESSAGE_CANCEL, .tag = ticket->tag});
    for (int i = 0; i < 2; i++) {
        if (manager->offered[i])
            blob_sender_withdraw(manager->sender, manager->offered[i]);
        blob_release(manager->offered[i]);
    }
    manager->ticket = NULL;
}

// Only connected peers are waited for: poll() refuses more entries than a process may have files.
static size_t manager_list_waits(Manager *manager) {
    manager->waits = memory_reserve(manager->waits, &manager->wait_capacity,
                                    manager->peer_count + 1, sizeof(struct pollfd));
    size_t count = 0;
    manager->waits[count++] = (struct pollfd){.fd = manager->waker, .events = POLLIN};
    for (size_t i = 0; i < manager->peer_count; i++) {
        const Peer *peer = manager->peers[i];
        bool writes = peer->channel.unsent.size > 0 ||
                      (peer->connected && blob_sender_is_sending(manager->sender, peer->number));
        if (peer->connected)
            manager->waits[count++] = (struct pollfd){.fd = peer->channel.input,
                                                      .events = writes ? POLLIN | POLLOUT : POLLIN};
    }
    return count;
}

void manager_exchange(Manager *manager) {
    blob_sender_advance(manager->sender, manager_now(manager));
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i]->connected)
            peer_send(manager->peers[i]);
    size_t count = manager_list_waits(manager);
    // Workers are judged by a time from before the wait, so a busy spell of this thread harms none.
    double now = manager_now(manager);
    manager_was_stopped(manager);
    if (!wait_for_any(manager->waits, count,
                      manager->ticket ? BUSY_MILLISECONDS : IDLE_MILLISECONDS))
        return;
    const struct pollfd *wait = manager->waits;
    if (wait->revents)
        waker_clear(manager->waker);
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = manager->peers[i];
        if (peer->connected && ((++wait)->revents & ~POLLOUT))
            peer_receive(peer);
        if (peer->connected)
            peer_check_time(peer, now);
    }
}

void manager_shut_down(Manager *manager) {
    if (manager->ticket)
        manager_end_job(manager);
    for (size_t i = 0; i < manager->peer_count; i++)
        peer_disconnect(manager->peers[i]);
    for (size_t i = 0; i < manager->peer_count; i++)
        free(manager->peers[i]);
    free(manager->peers);
    free(manager->waits);
}
