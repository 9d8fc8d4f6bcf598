// The manager's side of the protocol, with one worker.
#include <unistd.h>

#include "base/memory.h"
#include "farm/manager/manager.h"
#include "farm/play/signature.h"

enum { MAX_AUDIT_BACKLOG = 8 }; // beyond it, only a worker's first game is sampled

// Of messages that bring no new game. A sound worker sends a few a second.
enum { IDLE_MESSAGES_PER_SECOND = 1000, IDLE_MESSAGES_AT_ONCE = 100000 };

void peer_disconnect(Peer *peer) {
    if (!peer->connected)
        return;
    close(peer->channel.input);
    channel_free(&peer->channel);
    blob_sender_leave(peer->manager->sender, peer->number);
    *peer = (Peer){.manager = peer->manager,
                   .number = peer->number,
                   .id = peer->id,
                   .stalled = peer->stalled,
                   .recorded = peer->recorded};
}

void peer_catch(Peer *peer) {
    Manager *manager = peer->manager;
    roster_add_games(manager->roster, peer->number, -(int64_t)manager_catch(manager, peer->id), 0);
}

void peer_drop(Peer *peer, WorkerState state, const Error *cause) {
    Manager *manager = peer->manager;
    if (peer->in_process)
        state = WORKER_SET_ASIDE; // nothing would bring it back
    if (state == WORKER_LOST && cause && manager_was_stopped(manager)) {
        log_line(manager->setup->log, "worker %s is lost after a stop of this process: %s",
                 roster_report(manager->roster, peer->number).name, cause->message);
        cause = NULL;
    }
    roster_set_state(manager->roster, peer->number, state, cause);
    if (peer->threads > 0)
        manager->dropped = manager_now(manager);
    Ticket *ticket = manager->ticket;
    if (ticket)
        scheduler_leave(ticket->scheduler, peer->number, cause && state == WORKER_LOST);
    if (ticket && scheduler_is_hopeless(ticket->scheduler, peer->number) &&
        roster_report(manager->roster, peer->number).games == 0 &&
        roster_usable(manager->roster) > 1)
        roster_set_state(manager->roster, peer->number, WORKER_SET_ASIDE,
                         &(Error){ERROR_SYSTEM, "it fails every time, and has finished no game"});
    if (ticket && state == WORKER_SET_ASIDE && peer->id != 0)
        roster_add_games(manager->roster, peer->number, -(int64_t)ticket_revoke(ticket, peer->id),
                         0);
    peer_disconnect(peer);
}

void peer_join_job(Peer *peer) {
    Manager *manager = peer->manager;
    Error error;
    if (peer->id == 0) {
        if (!ledger_worker(manager->setup->ledger,
                           roster_report(manager->roster, peer->number).name, &peer->id, &error))
            ticket_fail(manager->ticket, &error);
        ticket_find_suspects(manager->ticket);
    }
    scheduler_join(manager->ticket->scheduler, peer->number, peer->threads);
}

static bool manager_check_hello(Manager *manager, const Hello *hello, Error *error) {
    if (hello->behaviour != BEHAVIOUR_VERSION)
        return error_set(error, ERROR_INPUT,
                         "it has behaviour version %u and this program %d; use one version of "
                         "flipfarm everywhere",
                         hello->behaviour, BEHAVIOUR_VERSION);
    if (!manager->has_signature)
        manager->signature = signature_compute(manager->setup->kernels);
    manager->has_signature = true;
    return hash_equal(hello->signature, manager->signature) ||
           error_set(error, ERROR_INPUT,
                     "it plays other games than this program (signature %.12s, not %.12s); use "
                     "one version of flipfarm everywhere",
                     hash_text(hello->signature).text, hash_text(manager->signature).text);
}

static bool peer_take_hello(Peer *peer, const Hello *hello, Error *error) {
    Manager *manager = peer->manager;
    if (!peer->in_process && !manager_check_hello(manager, hello, error))
        return false;
    peer->threads = (int)hello->threads;
    roster_set_threads(manager->roster, peer->number, peer->threads);
    roster_set_state(manager->roster, peer->number, WORKER_READY, NULL);
    if (manager->ticket)
        peer_join_job(peer);
    return true;
}

static bool peer_is_due_audit(const Peer *peer, const Ticket *ticket) {
    uint64_t every = (uint64_t)ticket->setup->audit_every;
    return !peer->in_process && every > 0 && peer->recorded % every == 0 &&
           (peer->recorded == 0 || auditor_backlog(ticket->auditor) < MAX_AUDIT_BACKLOG);
}

static bool peer_take_game(Peer *peer, Ticket *ticket, Reader *results, double now, Error *error) {
    StoredResult game = {.worker = peer->id};
    Reader record;
    if (!result_take(results, &game.cost, &record, error))
        return false;
    game.record = record.data;
    game.size = record.left;
    if (!ticket_check_game(ticket, &game, error))
        return false;
    peer->stalled = false;
    peer->manager->worked = now;
    if (!scheduler_result(ticket->scheduler, peer->number, game.index, now)) {
        ticket_compare(ticket, &game);
        return true;
    }
    ticket_store(ticket, &game);
    if (peer_is_due_audit(peer, ticket) || ticket_suspects(ticket, &game))
        ticket_audit(ticket, &game);
    peer->recorded++;
    return true;
}

static bool peer_take_results(Peer *peer, Ticket *ticket, Reader results, Error *error) {
    double now = peer->heard;
    uint64_t before = peer->recorded;
    bool ok = true;
    while (ok && results.left > 0)
        ok = peer_take_game(peer, ticket, &results, now, error);
    roster_add_games(peer->manager->roster, peer->number, (int64_t)(peer->recorded - before),
                     scheduler_rate(ticket->scheduler, peer->number));
    if (!ok) {
        peer_catch(peer);
        peer->fate = WORKER_SET_ASIDE;
    }
    return ok;
}

static void peer_fail_job(const Peer *peer, Ticket *ticket, Error error) {
    if (!peer->in_process)
        error_prefix(&error, "%s", roster_report(peer->manager->roster, peer->number).name);
    ticket_fail(ticket, &error);
}

static void peer_take_heartbeat(Peer *peer, uint64_t progress) {
    Manager *manager = peer->manager;
    if (progress > peer->progress) {
        peer->advanced = manager->worked = peer->heard;
        blob_sender_moved(manager->sender, peer->number, peer->heard);
        if (manager->ticket)
            scheduler_progress(manager->ticket->scheduler, peer->number, peer->heard);
    }
    peer->progress = progress;
}

static bool peer_obey(Peer *peer, const Message *message, Error *error) {
    Ticket *ticket = peer->manager->ticket;
    bool is_current = ticket && message->tag == ticket->tag;
    if (message->type == MESSAGE_ERROR && message->tag == 0) {
        *error = message->error;
        return false;
    }
    if ((message->type == MESSAGE_HELLO) != (peer->threads == 0))
        return error_set(error, ERROR_SYSTEM, "it must say hello once, and first");
    switch (message->type) {
    case MESSAGE_HELLO:
        return peer_take_hello(peer, &message->hello, error);
    case MESSAGE_RESULT:
        return !is_current || peer_take_results(peer, ticket, message->results, error);
    case MESSAGE_HEARTBEAT:
        peer_take_heartbeat(peer, message->progress);
        return true;
    case MESSAGE_ERROR:
        if (is_current)
            peer_fail_job(peer, ticket, message->error);
        return true;
    default:
        return blob_sender_handle(peer->manager->sender, peer->number, message, peer->heard, error);
    }
}

static bool peer_handle(void *context, const Message *message, Error *error) {
    Peer *peer = context;
    uint64_t before = peer->recorded;
    if (!peer_obey(peer, message, error))
        return false;
    if (peer->in_process || peer->recorded > before)
        return true;
    double now = peer->heard;
    peer->idle_until = MAX(peer->idle_until, now) + 1.0 / IDLE_MESSAGES_PER_SECOND;
    return (peer->idle_until - now) * IDLE_MESSAGES_PER_SECOND <= IDLE_MESSAGES_AT_ONCE ||
           error_set(error, ERROR_SYSTEM,
                     "it sends more than the limit of %d messages a second without a new game",
                     IDLE_MESSAGES_PER_SECOND);
}

void peer_receive(Peer *peer) {
    Error error;
    peer->fate = WORKER_LOST;
    peer->heard = manager_now(peer->manager);
    if (channel_receive(&peer->channel, peer_handle, peer, &error)) {
        if (peer->channel.ended)
            peer_drop(peer, WORKER_LOST, &(Error){ERROR_SYSTEM, "its connection closed"});
    } else if (error.kind == ERROR_INTERRUPTED) {
        peer_drop(peer, WORKER_LOST, NULL);
    } else {
        // ERROR_INPUT, such as another version, is not cured by connecting again.
        peer_drop(peer, error.kind == ERROR_INPUT ? WORKER_SET_ASIDE : peer->fate, &error);
    }
}

void peer_send(Peer *peer) {
    Ticket *ticket = peer->manager->ticket;
    double now = manager_now(peer->manager);
    Range range;
    while (ticket && peer->threads > 0 && !ticket_is_complete(ticket) &&
           scheduler_next(ticket->scheduler, peer->number, now, &range))
        ticket_assign(ticket, range, &peer->channel);
    blob_sender_send(peer->manager->sender, peer->number, now);
    channel_beat(&peer->channel, 0);
    Error error;
    if (!channel_flush(&peer->channel, &error))
        peer_drop(peer, WORKER_LOST, &error);
}

void peer_check_time(Peer *peer, double now) {
    if (peer->in_process)
        return;
    const Ticket *ticket = peer->manager->ticket;
    if (ticket && peer->threads > 0 && blob_sender_is_waiting(peer->manager->sender, peer->number))
        scheduler_progress(ticket->scheduler, peer->number, now);
    blob_sender_check_time(peer->manager->sender, peer->number, now);
    double limit = peer->manager->setup->lease_seconds;
    Error error;
    if (now - peer->heard > limit)
        error_set(&error, ERROR_SYSTEM, "it has been silent for %g seconds", limit);
    else if (ticket && peer->threads > 0 && scheduler_expired(ticket->scheduler, peer->number, now))
        error_set(&error, ERROR_SYSTEM, "its games have made no progress for %g seconds", limit);
    else
        return;
    peer->stalled = true;
    manager_count_stall(peer->manager);
    peer_drop(peer, WORKER_LOST, &error);
}
