// faulty_worker FAULT: a real worker on standard input and output, with its messages tampered with.
// On first doing harm it makes the file `harmed`, so that a test can hold honest workers until
// then.
//
// Three faults take a number N. `wrong-then-illegal:N` plays wrong but legal games in its first N
// jobs, and then an illegal one, which is the harm. `sound-then-illegal:N` plays right ones first,
// and `wrong-matches-then-illegal:N` is wrong only in matches. `one-wrong-game` spoils one game
// of each self-play, which sampled audits miss.
//
// These spoil only its learners: `wrong-changes`, which match their receipts, and those of
// faulty_learners.c.
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "farm/play/record.h"
#include "farm/play/signature.h"
#include "farm/protocol/channel.h"
#include "farm/tasks/game_tasks.h"
#include "farm/worker/worker.h"
#include "tests/tools/faulty_learners.h"

enum { POISONED_GAME = 17, OTHER_WEIGHTS_SEED = 99, LEARNER_SEED_AT = 13 };

typedef struct {
    const char *fault;
    Channel manager, worker;
    MemoryCache *models;
    uint64_t tags[MAX_OPEN_JOBS]; // of the first jobs
    long jobs;                    // so far
    Buffer learner_tags;          // a u64 for each job of learners
    bool spoils_learners;
} Proxy;

static bool is(const Proxy *proxy, const char *fault) {
    size_t length = strcspn(proxy->fault, ":");
    return length == strlen(fault) && strncmp(proxy->fault, fault, length) == 0;
}

static bool is_biding(const Proxy *proxy, uint64_t tag) {
    const char *colon = strchr(proxy->fault, ':');
    for (long i = 0; colon && i < MIN(strtol(colon + 1, NULL, 10), MAX_OPEN_JOBS); i++)
        if (proxy->tags[i] == tag)
            return true;
    return false;
}

static bool is_of_learners(const Proxy *proxy, uint64_t tag) {
    for (Reader tags = reader_of(proxy->learner_tags.data, proxy->learner_tags.size); tags.left;)
        if (reader_u64(&tags) == tag)
            return true;
    return false;
}

static void mark_harm(void) {
    Error error;
    if (!path_exists("harmed"))
        file_write("harmed", "", 0, &error);
}

// A match of two players that draw no random numbers does not depend on its seed.
static void spoil_job(Job *job) {
    job->seed++;
    if (job->kind == JOB_MATCH)
        job->players[1] = player_default(PLAYER_RANDOM);
}

static bool from_manager(void *context, const Message *message, Error *error) {
    Proxy *proxy = context;
    Message copy = *message;
    Buffer encoded = {0};
    Job job;
    Hash net;
    if (copy.type == MESSAGE_JOB && strcmp(copy.job.kind, LEARNER_TASKS.name) == 0) {
        buffer_put_u64(&proxy->learner_tags, copy.tag);
        buffer_put(&encoded, copy.job.spec.data, copy.job.spec.left);
        encoded.data[LEARNER_SEED_AT] ^= is(proxy, "wrong-changes");
        copy.job.spec = reader_of(encoded.data, encoded.size);
    } else if (copy.type == MESSAGE_JOB && job_decode(&copy.job.spec, &job, error)) {
        if (proxy->jobs < MAX_OPEN_JOBS)
            proxy->tags[proxy->jobs++] = copy.tag;
        job.seed += is(proxy, "wrong-games");
        if (is(proxy, "wrong-then-illegal") ||
            (is(proxy, "wrong-matches-then-illegal") && job.kind == JOB_MATCH))
            spoil_job(&job);
        if (is(proxy, "wrong-weights")) {
            Model *other = model_synthetic(job.size, OTHER_WEIGHTS_SEED);
            job.players[0].model = net = model_hash(other);
            copy.job.blobs = reader_of(net.bytes, HASH_SIZE);
            Blob *blob = blob_of_model(other);
            memory_cache_put(proxy->models, blob);
            blob_release(blob);
            model_release(other);
        }
        job_encode(&job, &encoded);
        copy.job.spec = reader_of(encoded.data, encoded.size);
    }
    channel_send(&proxy->worker, &copy);
    buffer_free(&encoded);
    return true;
}

static bool spoil_games(const Proxy *proxy, uint64_t tag, Reader results, Buffer *spoiled,
                        Error *error) {
    while (results.left > 0) {
        TaskResult result;
        GameRecord record;
        if (!result_take(&results, &result, error) ||
            !record_decode(result.bytes.data, result.bytes.left, &record, error))
            return false;
        if (is(proxy, "crash") || (is(proxy, "poison") && record.index == POISONED_GAME))
            _exit(EXIT_FAILURE);
        if (strstr(proxy->fault, "illegal") && !is_biding(proxy, tag))
            record.game.moves[1] = record.game.moves[0];
        if (is(proxy, "one-wrong-game") && record.index == POISONED_GAME && record.has_targets)
            for (int ply = 0; ply < SQUARES; ply++)
                record.targets[ply].value /= 2;
        Buffer bytes = {0};
        record_encode(&record, &bytes);
        result.bytes = reader_of(bytes.data, bytes.size);
        result_put(spoiled, &result);
        buffer_free(&bytes);
    }
    return true;
}

static void spoil_frame(Proxy *proxy, size_t start) {
    Buffer *unsent = &proxy->manager.unsent;
    if (is(proxy, "corrupt-frame"))
        unsent->data[unsent->size - 1] ^= 1;
    if (is(proxy, "huge-frame")) {
        buffer_extend(unsent, MAX_FRAME_BYTES);
        frame_end(unsent, start);
    }
    if (is(proxy, "cut-frame")) {
        unsent->size--;
        Error error;
        channel_flush(&proxy->manager, &error);
        _exit(EXIT_SUCCESS);
    }
}

static bool from_worker(void *context, const Message *message, Error *error) {
    Proxy *proxy = context;
    Message copy = *message;
    if (copy.type == MESSAGE_HELLO) // a worker that shares models leaves this out
        copy.hello.signature = signature_compute(kernels_builtin());
    if (copy.type == MESSAGE_HELLO && is(proxy, "version")) {
        copy.hello.behaviour++;
        mark_harm();
    }
    if (is(proxy, "only-heartbeats") && copy.type == MESSAGE_HEARTBEAT)
        copy.progress = 0;
    bool has_learned = (copy.type == MESSAGE_RESULT || copy.type == MESSAGE_TASK_FAILED) &&
                       is_of_learners(proxy, copy.tag);
    if (has_learned && proxy->spoils_learners)
        mark_harm();
    if (copy.type != MESSAGE_RESULT || has_learned || proxy->spoils_learners) {
        channel_send(&proxy->manager, &copy);
        return true;
    }
    // A pause lets the manager's caller take the earlier jobs for finished.
    if (strchr(proxy->fault, ':') && !is_biding(proxy, copy.tag) && !path_exists("harmed"))
        clock_sleep(0.3);
    if (!is_biding(proxy, copy.tag))
        mark_harm();
    Buffer spoiled = {0};
    bool ok = spoil_games(proxy, copy.tag, copy.results, &spoiled, error);
    if (ok && !is(proxy, "no-games") && !is(proxy, "only-heartbeats")) {
        size_t start = proxy->manager.unsent.size;
        copy.results = reader_of(spoiled.data, spoiled.size);
        channel_send(&proxy->manager, &copy);
        spoil_frame(proxy, start);
    }
    buffer_free(&spoiled);
    return ok;
}

static void *serve(void *setup) {
    Error error;
    worker_serve(setup, &error);
    return NULL;
}

int main(int count, char **words) {
    int ends[2];
    if (count != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return EXIT_FAILURE;
    Proxy proxy = {.fault = words[1],
                   .manager = channel_open(STDIN_FILENO, STDOUT_FILENO),
                   .worker = channel_open(ends[0], ends[0]),
                   .models = memory_cache_new()};
    WorkerSetup setup = {
        .input = ends[1], .output = ends[1], .threads = 1, .kernels = kernels_builtin()};
    TaskKind learners = LEARNER_TASKS;
    proxy.spoils_learners = spoil_learners(proxy.fault, &learners) || is(&proxy, "wrong-changes");
    setup.kinds = (const TaskKind *const[]){&GAME_TASKS, &learners, NULL};
    if (is(&proxy, "wrong-weights"))
        setup.shared_blobs = proxy.models;
    pthread_t thread;
    pthread_create(&thread, NULL, serve, &setup);
    Error error;
    while (!proxy.manager.ended && channel_flush(&proxy.manager, &error) &&
           channel_flush(&proxy.worker, &error)) {
        struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {ends[0], POLLIN, 0}};
        poll(waits, 2, 5);
        if (!channel_receive(&proxy.manager, from_manager, &proxy, &error) ||
            !channel_receive(&proxy.worker, from_worker, &proxy, &error))
            break;
    }
    _exit(EXIT_SUCCESS);
}
