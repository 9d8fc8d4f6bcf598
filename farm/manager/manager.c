#include "farm/manager/manager.h"

#include "base/clock.h"
#include "base/memory.h"

enum { BUSY_MILLISECONDS = 25, IDLE_MILLISECONDS = 250 };

static const double COMMIT_SECONDS = 0.1;

void manager_attach(Manager *manager, int number, int stream, bool in_process) {
    manager->peers =
        memory_reserve(manager->peers, &manager->peer_capacity, (size_t)number + 1, sizeof(Peer));
    for (; manager->peer_count <= (size_t)number; manager->peer_count++)
        manager->peers[manager->peer_count] =
            (Peer){.manager = manager, .number = (int)manager->peer_count};
    Peer *peer = &manager->peers[number];
    if (peer->connected)
        peer_receive(peer); // it may have said why it ended
    if (peer->connected)
        peer_drop(peer, WORKER_LOST, &(Error){ERROR_SYSTEM, "its connection was replaced"});
    peer->connected = true;
    peer->in_process = in_process;
    peer->channel = channel_open(stream, stream);
    shipping_join(peer);
    if (roster_state(manager->roster, number) == WORKER_SET_ASIDE)
        peer_disconnect(peer);
    roster_set_state(manager->roster, number, WORKER_CONNECTING, NULL);
}

void manager_begin_job(Manager *manager, Ticket *ticket) {
    manager->ticket = ticket;
    manager->staffed = ticket->committed = clock_seconds();
    ticket->auditor = auditor_new(&ticket->order, manager->setup->kernels, manager->waker);
    ticket_audit_stored(ticket);
    shipping_begin_job(manager);
    for (size_t i = 0; i < manager->peer_count; i++) {
        manager->peers[i].recorded = 0;
        manager->peers[i].idle_until = 0;
        if (manager->peers[i].threads > 0)
            peer_join_job(&manager->peers[i]);
    }
}

// The worker may be one of an earlier process, known only to the ledger.
static void manager_punish(Manager *manager, Claim claim) {
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "its game %u differs from a replay here", claim.index);
    for (size_t i = 0; i < manager->peer_count; i++) {
        if (manager->peers[i].id == claim.worker) {
            peer_drop(&manager->peers[i], WORKER_SET_ASIDE, &cause);
            return;
        }
    }
    uint32_t games = ticket_revoke(manager->ticket, claim.worker);
    if (games > 0)
        log_line(manager->setup->log, "playing again the %u games of an earlier worker: %s", games,
                 cause.message);
}

// A broken worker may be in a long game that clears it, so its time counts only once it fails.
static double manager_unstaffed_seconds(Manager *manager, double now) {
    double until = now;
    for (size_t i = 0; i < manager->peer_count; i++) {
        if (manager->peers[i].threads == 0)
            continue;
        until = manager->dropped;
        if (!scheduler_is_broken(manager->ticket->scheduler, manager->peers[i].number))
            manager->staffed = now;
    }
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
        return error_prefix(error, "game %u of %s brings down every worker that plays it", culprit,
                            manager->ticket->name);
    if (spent)
        return error_prefix(error, "no worker is left");
    return error_prefix(error, "no worker has been ready for %g seconds", patience);
}

bool manager_tend_job(Manager *manager) {
    Ticket *ticket = manager->ticket;
    Claim claim;
    while (auditor_take_false(ticket->auditor, &claim))
        manager_punish(manager, claim);
    double now = clock_seconds();
    if (now - ticket->committed >= COMMIT_SECONDS)
        ticket_commit(ticket);
    // Ctrl-C reaches child processes too, so it outranks the failures that it causes.
    if (!ticket_may_go_on(ticket, &ticket->error))
        return true;
    bool complete = ticket_is_complete(ticket);
    Error error;
    if (!complete && !manager_check_workers(manager, now, &error))
        ticket_fail(ticket, &error);
    return ticket_failed(ticket) || (complete && auditor_backlog(ticket->auditor) == 0);
}

void manager_end_job(Manager *manager) {
    Ticket *ticket = manager->ticket;
    ticket_commit(ticket);
    ticket->seconds = ticket->started > 0 ? clock_seconds() - ticket->started : 0;
    auditor_free(ticket->auditor);
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i].threads > 0)
            channel_send(&manager->peers[i].channel,
                         &(Message){.type = MESSAGE_CANCEL, .tag = ticket->tag});
    manager->ticket = NULL;
}

// Only connected peers are waited for: poll() refuses more entries than a process may have files.
static size_t manager_list_waits(Manager *manager) {
    manager->waits = memory_reserve(manager->waits, &manager->wait_capacity,
                                    manager->peer_count + 1, sizeof(struct pollfd));
    size_t count = 0;
    manager->waits[count++] = (struct pollfd){.fd = manager->waker, .events = POLLIN};
    for (size_t i = 0; i < manager->peer_count; i++) {
        const Peer *peer = &manager->peers[i];
        bool writes = peer->channel.unsent.size > 0 || peer->delivery.stage == DELIVERY_SENDING;
        if (peer->connected)
            manager->waits[count++] = (struct pollfd){.fd = peer->channel.input,
                                                      .events = writes ? POLLIN | POLLOUT : POLLIN};
    }
    return count;
}

void manager_exchange(Manager *manager) {
    shipping_advance(manager);
    for (size_t i = 0; i < manager->peer_count; i++)
        if (manager->peers[i].connected)
            peer_send(&manager->peers[i]);
    size_t count = manager_list_waits(manager);
    // Workers are judged by a time from before the wait, so a pause of this process harms none.
    double now = clock_seconds();
    if (poll(manager->waits, count, manager->ticket ? BUSY_MILLISECONDS : IDLE_MILLISECONDS) < 0)
        return; // a signal
    const struct pollfd *wait = manager->waits;
    if (wait->revents)
        waker_clear(manager->waker);
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = &manager->peers[i];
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
        peer_disconnect(&manager->peers[i]);
    free(manager->peers);
    free(manager->waits);
}
