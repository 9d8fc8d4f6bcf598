#include "farm/worker/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/play/job.h"
#include "farm/play/signature.h"
#include "farm/protocol/channel.h"
#include "farm/tasks/kinds.h"
#include "farm/worker/adder.h"
#include "farm/worker/host_memory.h"
#include "farm/worker/task_threads.h"

enum {
    SILENCE_SECONDS = 60,
    BATCH_MILLISECONDS = 400, // the longest that a result waits for others to travel with
    IDLE_MILLISECONDS = 200,
    PARTING_SECONDS = 2,
    LONGEST_TURN_SECONDS = 1,      // in a longer one, this process was stopped
    MAX_QUEUED_PER_THREAD = 16384, // tasks; twice what a scheduler hands out
    MAX_INPUTS_PER_THREAD = 2,     // large ones of a job; likewise
    MAX_UNSENT_BYTES = 16 << 20,   // beyond it, a manager that does not read is not heard
};

typedef struct {
    const WorkerSetup *setup;
    Channel channel;
    int waker;
    TaskThreads *threads;
    BlobFetcher *fetcher;
    Adder *adder;
    uint64_t missed; // jobs that ended before their blobs had come, which is no sign of a hang

    double looked;  // the clock's reading at the end of the latest turn
    double silence; // seconds since the manager was heard
} Worker;

static WorkerJob *worker_find_job(const Worker *worker, uint64_t tag) {
    WorkerJob *job;
    for (size_t i = 0; (job = task_threads_job(worker->threads, i)) && job->tag != tag; i++)
        continue;
    return job;
}

// Another job may hold a blob that the cache has let go of.
static Blob *worker_find_blob(const Worker *worker, Hash hash) {
    Blob *blob = blob_fetcher_get(worker->fetcher, hash);
    const WorkerJob *job;
    for (size_t i = 0; !blob && (job = task_threads_job(worker->threads, i)); i++)
        for (size_t k = 0; !blob && k < job->blob_count; k++)
            if (hash_equal(job->hashes[k], hash))
                blob = blob_retain(job->blobs[k]);
    return blob;
}

static void worker_begin_if_ready(Worker *worker, WorkerJob *job) {
    bool ready = true;
    for (size_t i = 0; i < job->blob_count; i++) {
        if (!job->blobs[i])
            job->blobs[i] = worker_find_blob(worker, job->hashes[i]);
        ready &= job->blobs[i] != NULL;
    }
    for (size_t i = 0; ready && !job->is_fleeting && i < job->blob_count; i++)
        blob_fetcher_use_disk(worker->fetcher, job->blobs[i]);
    if (ready)
        task_threads_begin(worker->threads, job);
}

static bool worker_take_job(Worker *worker, uint64_t tag, const JobNotice *notice, Error *error) {
    const WorkerSetup *setup = worker->setup;
    if (tag == 0 || worker_find_job(worker, tag))
        return error_set(error, ERROR_SYSTEM, "the manager sent a job without a new tag");
    if (task_threads_job(worker->threads, MAX_OPEN_JOBS - 1))
        return error_set(error, ERROR_SYSTEM, "the manager sent more than the limit of %d jobs",
                         MAX_OPEN_JOBS);
    const TaskKind *kind = task_kind_find(setup->kinds, notice->kind);
    if (!kind)
        error_set(error, ERROR_SYSTEM,
                  "it does not know this kind of task; use one version of flipfarm everywhere");
    if (!kind ||
        !kind->admit(notice->spec, setup->shared_blobs ? NULL : &setup->allowed_engines, error)) {
        if (error->kind != ERROR_INPUT)
            channel_send(&worker->channel, &(Message){MESSAGE_DECLINE, tag, .error = *error});
        return error->kind != ERROR_INPUT;
    }
    if (notice->most_threads > 0) // the manager has then found that it has the memory
        blob_fetcher_widen(worker->fetcher);
    WorkerJob *job = worker_job_new(tag, kind, notice);
    task_threads_add(worker->threads, job);
    worker_begin_if_ready(worker, job);
    for (size_t i = 0; i < job->blob_count; i++) {
        if (!job->blobs[i] && job->is_fleeting)
            blob_fetcher_spare_disk(worker->fetcher, job->hashes[i]);
        if (!job->blobs[i])
            blob_fetcher_request(worker->fetcher, job->hashes[i]);
    }
    return true;
}

static bool worker_take_tasks(Worker *worker, WorkerJob *job, Assign assign, Error *error) {
    size_t limit = (size_t)worker->setup->threads * MAX_QUEUED_PER_THREAD;
    if (task_threads_queued(worker->threads) + assign.count > limit)
        return error_set(error, ERROR_SYSTEM,
                         "the manager sent more than the limit of %zu waiting tasks", limit);
    task_threads_queue(worker->threads, job, assign);
    return true;
}

static bool worker_take_input(Worker *worker, WorkerJob *job, const InputPiece *piece,
                              Error *error) {
    if (piece->offset != job->arriving.size)
        return error_set(error, ERROR_SYSTEM, "a piece of an input came out of order");
    buffer_put(&job->arriving, piece->bytes.data, piece->bytes.left);
    size_t limit = (size_t)worker->setup->threads * MAX_INPUTS_PER_THREAD;
    return job->arriving.size < piece->size ||
           task_threads_queue_arrived(worker->threads, job, piece->index) <= limit ||
           error_set(error, ERROR_SYSTEM,
                     "the manager sent more than the limit of %zu large inputs", limit);
}

static bool worker_handle(void *context, const Message *message, Error *error) {
    Worker *worker = context;
    WorkerJob *job = worker_find_job(worker, message->tag); // none if it was declined
    switch (message->type) {
    case MESSAGE_JOB:
        return worker_take_job(worker, message->tag, &message->job, error);
    case MESSAGE_ASSIGN:
        return !job || worker_take_tasks(worker, job, message->assign, error);
    case MESSAGE_INPUT:
        channel_send(&worker->channel, &(Message){.type = MESSAGE_INPUT_TAKEN});
        return !job || worker_take_input(worker, job, &message->input, error);
    case MESSAGE_ADD:
        if (job)
            adder_take_order(worker->adder, job, &message->order);
        return true;
    case MESSAGE_SERVE:
        if (job)
            adder_serve(worker->adder, job, message->relay);
        return message->tag != 0 || blob_fetcher_handle(worker->fetcher, message, error);
    case MESSAGE_CANCEL:
        worker->missed += job && !job->begun;
        if (job)
            task_threads_drop(worker->threads, job);
        return true;
    case MESSAGE_HEARTBEAT:
        return true;
    default:
        return blob_fetcher_handle(worker->fetcher, message, error);
    }
}

// Splits the results into messages well within a frame's limit.
static void put_results(const Buffer *results, uint64_t tag, Buffer *out) {
    Reader rest = reader_of(results->data, results->size);
    while (rest.left > 0) {
        Message message = {MESSAGE_RESULT, tag, .results = rest};
        TaskResult result;
        Error unused;
        while (rest.left > 0 && message.results.left - rest.left < MAX_FRAME_BYTES / 4)
            result_take(&rest, &result, &unused);
        message.results.left -= rest.left;
        message_encode(&message, out);
    }
}

static void worker_upload(Worker *worker, uint64_t tag, const struct LargeResult *large) {
    Buffer result = {0}, frame = {0};
    result_put(&result, &large->result);
    put_results(&result, tag, &frame);
    blob_fetcher_upload(worker->fetcher, large->blob, reader_of(frame.data, frame.size));
    buffer_free(&result);
    buffer_free(&frame);
}

// Begins the jobs whose blobs have come, and sends what the others have made.
static void worker_tend_jobs(Worker *worker) {
    WorkerJob *job;
    for (size_t i = 0; (job = task_threads_job(worker->threads, i)); i++) {
        if (!job->begun)
            worker_begin_if_ready(worker, job);
        TaskOutput output = task_threads_collect(worker->threads, job);
        while (output.addends.count > 0)
            addends_put(&job->addends, output.addends.items[--output.addends.count]);
        put_results(&output.results, job->tag, &worker->channel.unsent);
        for (size_t k = 0; k < output.large_count; k++)
            worker_upload(worker, job->tag, &output.large[k]);
        buffer_put(&worker->channel.unsent, output.failures.data, output.failures.size);
        task_output_free(&output);
    }
}

// One turn of the loop: send, wait, receive.
static bool worker_turn(Worker *worker, Error *error) {
    const WorkerSetup *setup = worker->setup;
    Channel *channel = &worker->channel;
    adder_tend(worker->adder);
    blob_fetcher_tend(worker->fetcher);
    bool busy = task_threads_are_busy(worker->threads);
    worker_tend_jobs(worker);
    if (channel_is_due_beat(channel))
        channel_beat(channel, task_threads_progress(worker->threads) +
                                  blob_fetcher_progress(worker->fetcher) + worker->missed);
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
    if (worker->threads)
        worker_tend_jobs(worker);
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
    const char *scratch = *setup->disk.root.text ? setup->disk.root.text : NULL;
    worker->threads =
        task_threads_start(setup->threads, setup->kernels, scratch, worker->waker, error);
    if (!worker->threads)
        return false;
    worker->fetcher =
        blob_fetcher_new(setup->shared_blobs, &setup->disk, &worker->channel, worker->waker);
    worker->adder = adder_new(setup->shared_blobs, worker->fetcher, &worker->channel, worker->waker,
                              setup->threads);
    Hello hello = {.behaviour = BEHAVIOUR_VERSION,
                   .threads = (uint32_t)setup->threads,
                   .memory = setup->memory_bytes > 0 ? (HostMemory){.limit = setup->memory_bytes}
                                                     : host_memory("", setup->threads)};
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

    if (worker.threads)
        task_threads_stop(worker.threads);
    adder_free(worker.adder);
    blob_fetcher_free(worker.fetcher);
    if (worker.waker >= 0)
        close(worker.waker);
    channel_free(&worker.channel);
    fcntl(setup->input, F_SETFL, input_flags);
    fcntl(setup->output, F_SETFL, output_flags);
    return ok;
}
