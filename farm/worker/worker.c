#include "farm/worker/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/engines/allowlist.h"
#include "farm/play/signature.h"
#include "farm/protocol/channel.h"
#include "farm/worker/blob_fetcher.h"
#include "farm/worker/task_threads.h"

enum {
    SILENCE_SECONDS = 60,
    BATCH_MILLISECONDS = 10, // the longest that a result waits for others to travel with
    IDLE_MILLISECONDS = 200,
    PARTING_SECONDS = 2,
    LONGEST_TURN_SECONDS = 1,      // in a longer one, this process was stopped
    MAX_QUEUED_PER_THREAD = 16384, // games; eight times what a scheduler hands out
    MAX_UNSENT_BYTES = 16 << 20,   // beyond it, a manager that does not read is not heard
};

typedef struct {
    const WorkerSetup *setup;
    Channel channel;
    int waker;
    Crew *crew;
    BlobFetcher *fetcher;

    uint64_t tag; // of the present job, or 0
    Job job;
    Model *models[2];
    bool playing; // the job has its models

    double looked;  // the clock's reading at the end of the latest turn
    double silence; // seconds since the manager was heard
} Worker;

static void worker_drop_job(Worker *worker) {
    crew_cancel(worker->crew);
    for (int i = 0; i < 2; i++) {
        model_release(worker->models[i]);
        worker->models[i] = NULL;
    }
    worker->tag = 0;
    worker->playing = false;
}

static bool worker_lacks_model(const Worker *worker, int player) {
    return player < job_player_count(&worker->job) &&
           worker->job.players[player].kind == PLAYER_NET && !worker->models[player];
}

static bool worker_play_if_ready(Worker *worker, Error *error) {
    if (worker->tag == 0 || worker->playing)
        return true;
    for (int i = 0; i < 2; i++) {
        Blob *blob = worker_lacks_model(worker, i)
                         ? blob_fetcher_get(worker->fetcher, worker->job.players[i].model)
                         : NULL;
        if (!blob)
            continue;
        worker->models[i] = blob_model(blob, error);
        blob_release(blob);
        if (!worker->models[i])
            return false;
    }
    worker->playing = !worker_lacks_model(worker, 0) && !worker_lacks_model(worker, 1);
    if (worker->playing)
        crew_play(worker->crew, &worker->job, worker->models);
    return true;
}

static void worker_ask_for_models(Worker *worker) {
    for (int i = 0; i < 2; i++)
        if (worker_lacks_model(worker, i))
            blob_fetcher_request(worker->fetcher, worker->job.players[i].model);
}

static bool worker_take_assign(Worker *worker, uint64_t tag, Assign assign, Error *error) {
    bool is_new = tag != worker->tag;
    if (is_new) {
        worker_drop_job(worker);
        if (!job_decode(&assign.job, &worker->job, error))
            return false;
        const WorkerSetup *setup = worker->setup;
        for (int i = 0; !setup->shared_blobs && i < job_player_count(&worker->job); i++)
            if (!allowlist_check(setup->allowed_engines, &worker->job.players[i], error))
                return false;
        worker->tag = tag;
    }
    Game openings[MAX_ASSIGN_GAMES];
    bool is_match = worker->job.kind == JOB_MATCH;
    for (uint32_t i = 0; is_match && i < assign.count; i++)
        if (!game_decode(&assign.openings, &openings[i]) ||
            openings[i].start.size != worker->job.size)
            return error_set(error, ERROR_SYSTEM, "game %u has a bad opening",
                             assign.first + i + 1);
    size_t limit = (size_t)worker->setup->threads * MAX_QUEUED_PER_THREAD;
    if (crew_queued(worker->crew) + assign.count > limit)
        return error_set(error, ERROR_SYSTEM,
                         "the manager sent more than the limit of %zu waiting games", limit);
    crew_queue(worker->crew, assign.first, assign.count, is_match ? openings : NULL);
    if (is_new)
        worker_ask_for_models(worker);
    return true;
}

static bool worker_handle(void *context, const Message *message, Error *error) {
    Worker *worker = context;
    if (message->type == MESSAGE_ASSIGN && message->tag != 0)
        return worker_take_assign(worker, message->tag, message->assign, error);
    if (message->type == MESSAGE_CANCEL && message->tag == worker->tag)
        worker_drop_job(worker);
    return message->type == MESSAGE_CANCEL || message->type == MESSAGE_HEARTBEAT ||
           blob_fetcher_handle(worker->fetcher, message, error);
}

// One turn of the loop: send, wait, receive.
static bool worker_turn(Worker *worker, Error *error) {
    const WorkerSetup *setup = worker->setup;
    Channel *channel = &worker->channel;
    blob_fetcher_tend(worker->fetcher);
    if (!worker_play_if_ready(worker, error))
        return false;
    bool busy = crew_collect(worker->crew, worker->tag, &channel->unsent);
    if (channel_is_due_beat(channel))
        channel_beat(channel, crew_progress(worker->crew) + blob_fetcher_progress(worker->fetcher));
    if (!channel_flush(channel, error))
        return false;

    struct pollfd waits[] = {
        {.fd = channel->unsent.size < MAX_UNSENT_BYTES ? channel->input : -1, .events = POLLIN},
        {.fd = worker->waker, .events = POLLIN},
        {.fd = channel->unsent.size > 0 ? channel->output : -1, .events = POLLOUT},
    };
    if (!wait_for_any(waits, 3, busy ? BATCH_MILLISECONDS : IDLE_MILLISECONDS))
        return true;
    if (waits[1].revents)
        waker_clear(worker->waker);
    double now = clock_seconds();
    worker->silence += MIN(now - worker->looked, LONGEST_TURN_SECONDS);
    worker->looked = now;
    if (waits[0].revents) {
        worker->silence = 0;
        return channel_receive(channel, worker_handle, worker, error);
    }
    double limit = setup->silence_seconds > 0 ? setup->silence_seconds : SILENCE_SECONDS;
    return setup->shared_blobs || worker->silence < limit ||
           error_set(error, ERROR_SYSTEM, "the manager has been silent for %g seconds", limit);
}

// Tells the manager why the worker ends, if it is listening.
static void worker_part(Worker *worker, const Error *cause) {
    Channel *channel = &worker->channel;
    if (worker->crew)
        crew_collect(worker->crew, worker->tag, &channel->unsent);
    channel_send(channel, &(Message){.type = MESSAGE_ERROR, .error = *cause});
    Error ignored;
    double deadline = clock_seconds() + PARTING_SECONDS;
    while (channel_flush(channel, &ignored) && channel->unsent.size > 0 &&
           clock_seconds() < deadline)
        poll(&(struct pollfd){.fd = channel->output, .events = POLLOUT}, 1, IDLE_MILLISECONDS);
}

static bool worker_run(Worker *worker, Error *error) {
    const WorkerSetup *setup = worker->setup;
    if (setup->threads < 1 || setup->threads > MAX_WORKER_THREADS)
        return error_set(error, ERROR_INPUT, "a worker has 1 to %d threads", MAX_WORKER_THREADS);
    worker->waker = waker_open(error);
    if (worker->waker < 0)
        return false;
    worker->crew = crew_start(setup->threads, setup->kernels, worker->waker, error);
    if (!worker->crew)
        return false;
    worker->fetcher =
        blob_fetcher_new(setup->shared_blobs, &setup->disk, &worker->channel, worker->waker);
    Hello hello = {.behaviour = BEHAVIOUR_VERSION, .threads = (uint32_t)setup->threads};
    if (!setup->shared_blobs)
        hello.signature = signature_compute(setup->kernels);
    channel_send(&worker->channel, &(Message){.type = MESSAGE_HELLO, .hello = hello});
    while (!worker->channel.ended && !(setup->stop && *setup->stop))
        if (!worker_turn(worker, error))
            return false;
    return true;
}

bool worker_serve(const WorkerSetup *setup, Error *error) {
    // The descriptors may be a terminal's, which must not be left non-blocking.
    int input_flags = fcntl(setup->input, F_GETFL), output_flags = fcntl(setup->output, F_GETFL);
    Worker worker = {
        .setup = setup,
        .channel = channel_open(setup->input, setup->output),
        .waker = -1,
        .looked = clock_seconds(),
    };
    bool ok = worker_run(&worker, error);
    if (!worker.channel.ended)
        worker_part(&worker, ok ? &(Error){ERROR_INTERRUPTED, "it was told to stop"} : error);

    if (worker.crew) {
        worker_drop_job(&worker);
        crew_stop(worker.crew);
    }
    blob_fetcher_free(worker.fetcher);
    if (worker.waker >= 0)
        close(worker.waker);
    channel_free(&worker.channel);
    fcntl(setup->input, F_SETFL, input_flags);
    fcntl(setup->output, F_SETFL, output_flags);
    return ok;
}
