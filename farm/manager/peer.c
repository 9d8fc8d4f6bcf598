// The manager's side of the protocol, with one worker.
#include <unistd.h>

#include "base/memory.h"
#include "farm/manager/manager.h"
#include "farm/play/job.h"
#include "farm/play/signature.h"

// Of messages that bring no result that was asked for. A sound worker sends a few a second.
enum { IDLE_MESSAGES_PER_SECOND = 1000, IDLE_MESSAGES_AT_ONCE = 100000 };

void peer_disconnect(Peer *peer) {
    if (!peer->connection)
        return;
    Manager *manager = peer->manager;
    close(peer->channel.input);
    blob_sender_leave(manager->sender, peer->number);
    channel_free(&peer->channel);
    input_sender_free(&peer->inputs);
    roster_disconnect(manager->roster, peer->number);
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++) {
        audits_take_back(&job->audits, peer->number);
        long_audits_release(peer, job, ALL_TASKS);
        active_job_add_worker(job, peer->number);
        job->announced[peer->number] = false;
    }
    *peer = (Peer){
        manager,         peer->number,  peer->id,          peer->was_caught,
        peer->is_caught, peer->stalled, peer->sum_strikes, .lacked_memory = peer->lacked_memory};
}

void peer_drop(Peer *peer, WorkerState state, const Error *cause) {
    Manager *manager = peer->manager;
    if (peer->in_process)
        state = WORKER_SET_ASIDE; // nothing would bring it back
    if (state == WORKER_LOST && cause && staffing_was_stopped(manager)) {
        log_line(manager->setup->log, "worker %s is lost after a stop of this process: %s",
                 roster_report(manager->roster, peer->number).name, cause->message);
        cause = NULL;
    }
    roster_set_state(manager->roster, peer->number, state, cause);
    if (peer->threads > 0)
        manager->dropped = manager_now(manager);
    scheduler_leave(manager->scheduler, peer->number, cause && state == WORKER_LOST);
    if (scheduler_is_hopeless(manager->scheduler, peer->number) &&
        roster_usable(manager->roster) > 1)
        roster_set_state(manager->roster, peer->number, WORKER_SET_ASIDE,
                         &(Error){ERROR_SYSTEM, "it fails every time, and has finished no game"});
    peer_disconnect(peer);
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
    scheduler_join(manager->scheduler, peer->number, peer->threads);
    peer->memory = hello->memory;
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(manager, i)); i++)
        memory_fit(peer, job);
    return true;
}

// NULL if it is over, or was never the worker's.
static ActiveJob *peer_find_job(const Peer *peer, uint64_t tag) {
    ActiveJob *job;
    for (size_t i = 0; (job = manager_job(peer->manager, i)); i++)
        if (job->tag == tag && (size_t)peer->number < job->worker_count &&
            job->announced[peer->number])
            break;
    return job;
}

Error peer_name_error(const Peer *peer, Error error) {
    if (!peer->in_process)
        error_prefix(&error, "%s", roster_report(peer->manager->roster, peer->number).name);
    return error;
}

static void peer_take_heartbeat(Peer *peer, uint64_t progress) {
    Manager *manager = peer->manager;
    if (progress > peer->progress) {
        peer->advanced = manager->worked = peer->heard;
        blob_sender_moved(manager->sender, peer->number, peer->heard);
        scheduler_progress(manager->scheduler, peer->number, peer->heard);
    }
    peer->progress = progress;
}

// A worker that answers pieces is never quiet enough for a heartbeat.
static void peer_note_input_taken(Peer *peer) {
    if (!input_sender_note_taken(&peer->inputs))
        return;
    peer->useful++;
    peer->advanced = peer->manager->worked = peer->heard;
    scheduler_progress(peer->manager->scheduler, peer->number, peer->heard);
}

static bool peer_obey(Peer *peer, const Message *message, Error *error) {
    if (message->type == MESSAGE_ERROR && message->tag == 0) {
        *error = message->error;
        return false;
    }
    if ((message->type == MESSAGE_HELLO) != (peer->threads == 0))
        return error_set(error, ERROR_SYSTEM, "it must say hello once, and first");
    ActiveJob *job = peer_find_job(peer, message->tag);
    switch (message->type) {
    case MESSAGE_HELLO:
        return peer_take_hello(peer, &message->hello, error);
    case MESSAGE_RESULT:
        return intake_results(peer, job, message->results, error);
    case MESSAGE_HEARTBEAT:
        peer_take_heartbeat(peer, message->progress);
        return true;
    case MESSAGE_DECLINE:
        if (job)
            intake_refusal(peer, job, &message->error);
        return true;
    case MESSAGE_TASK_FAILED:
        if (job)
            intake_failure(peer, job, &message->task_failure);
        return true;
    case MESSAGE_ERROR:
        if (job) {
            Error cause = peer_name_error(peer, message->error);
            active_job_fail(job, &cause);
        }
        return true;
    case MESSAGE_INPUT_TAKEN:
        peer_note_input_taken(peer);
        return true;
    case MESSAGE_SUM:
    case MESSAGE_SUM_FAILED:
        return sums_handle(peer, job, message, error);
    case MESSAGE_SERVING:
    case MESSAGE_RELAY_FAILED:
        if (job)
            sum_relay_handle(peer, job, message);
        if (message->tag != 0)
            return true;
        break;
    case MESSAGE_CHUNK:
        peer->uploaded = peer->heard;
        break;
    default:
        break;
    }
    return blob_sender_handle(peer->manager->sender, peer->number, message, peer->heard, error);
}

static bool peer_handle(void *context, const Message *message, Error *error) {
    Peer *peer = context;
    uint64_t before = peer->useful;
    if (!peer_obey(peer, message, error))
        return false;
    if (peer->in_process)
        return true;
    // A result pays for the messages that its upload took.
    double now = peer->heard;
    peer->idle_until =
        peer->useful > before ? 0 : MAX(peer->idle_until, now) + 1.0 / IDLE_MESSAGES_PER_SECOND;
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
    blob_sender_send(peer->manager->sender, peer->number, manager_now(peer->manager));
    input_sender_send(&peer->inputs, &peer->channel);
    channel_beat(&peer->channel, 0);
    Error error;
    if (!channel_flush(&peer->channel, &error))
        peer_drop(peer, WORKER_LOST, &error);
}

void peer_check_time(Peer *peer, double now) {
    if (peer->in_process)
        return;
    Manager *manager = peer->manager;
    if (peer->threads > 0 && blob_sender_is_waiting(manager->sender, peer->number))
        scheduler_progress(manager->scheduler, peer->number, now);
    blob_sender_check_time(manager->sender, peer->number, now);
    double limit = manager->setup->lease_seconds;
    Error error;
    if (now - peer->heard > limit)
        error_set(&error, ERROR_SYSTEM, "it has been silent for %g seconds", limit);
    else if (peer->threads > 0 && scheduler_expired(manager->scheduler, peer->number, now))
        error_set(&error, ERROR_SYSTEM, "its games have made no progress for %g seconds", limit);
    else
        return;
    peer->stalled = true;
    staffing_count_stall(manager);
    peer_drop(peer, WORKER_LOST, &error);
}
