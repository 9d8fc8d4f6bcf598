#include "cloud/redis/pool_worker.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "cloud/redis/probe.h"
#include "cloud/redis/worker_session.h"

enum { STEADY_SECONDS = 2 }; // a session this long resets the back-off

// One step, so that a worker's death cannot leave a counter that never expires.
static const char TAKE_TURN[] = "local turn = redis.call('INCR', KEYS[1]) "
                                "redis.call('EXPIRE', KEYS[1], ARGV[1]) "
                                "return turn";

static const double LOOK_SECONDS = 0.25;

// What a worker knows of one shard.
typedef struct {
    Client client; // open only between sessions
    Id term;       // empty without a manager
    bool has_ended, is_down, has_probed;
    double pause, resume; // after a failure
    Error failure;        // of the latest survey
    Error reported;
} ShardView;

typedef struct {
    const PoolWorkerSetup *setup;
    ShardView *views;
    ThreadPool *surveyors; // a thread for each shard, so that silent ones are waited for together
    atomic_bool has_news;  // this survey has found a manager or an end
    Id process, refuser;   // the manager that has set this worker aside
    unsigned sessions;
    const char *waiting_for; // as last logged
} PoolWorker;

// A cause that repeats is logged once.
static void worker_report(PoolWorker *worker, size_t shard, const Error *cause) {
    ShardView *view = &worker->views[shard];
    if (strcmp(cause->message, view->reported.message) != 0 && !*worker->setup->worker.stop)
        log_line(worker->setup->log, "%s: %s", worker->setup->addresses.items[shard].name,
                 cause->message);
    view->reported = *cause;
}

// Leaves the shard alone for a while.
static void worker_back_off(PoolWorker *worker, size_t shard, const Error *cause) {
    ShardView *view = &worker->views[shard];
    client_close(&view->client);
    view->pause = client_back_off(view->pause);
    view->resume = clock_seconds() + view->pause;
    worker_report(worker, shard, cause);
}

// A manager may be missing because Redis refuses it, which is tried once for each connection.
static bool worker_read_shard(PoolWorker *worker, size_t shard, Error *error) {
    ShardView *view = &worker->views[shard];
    const RedisAddress *address = &worker->setup->addresses.items[shard];
    Hurry hurry = {worker->setup->worker.stop, &worker->has_news};
    if (!view->client.context) {
        view->has_probed = false;
        if (!client_open(&view->client, address, hurry, error))
            return false;
    }
    const redisReply *state =
        client_call(&view->client, error, "MGET %s %s", key_of(address, "manager").text,
                    key_of(address, "ended").text);
    if (!state)
        return false;
    if (reply_text(state, 0))
        view->term = id_of(reply_text(state, 0));
    view->has_ended = reply_text(state, 1) != NULL;
    if (view->term.text[0] || view->has_ended || view->has_probed)
        return true;
    view->has_probed = true;
    return probe_alone(address, id_make(worker->process, shard, 0), hurry, error);
}

static bool worker_may_join(const PoolWorker *worker, const ShardView *view) {
    return view->term.text[0] && !id_same_process(view->term, worker->refuser) &&
           clock_seconds() >= view->resume;
}

static void worker_survey_shard(void *context, int shard) {
    PoolWorker *worker = context;
    ShardView *view = &worker->views[shard];
    view->term = (Id){0};
    view->has_ended = false;
    view->failure = (Error){0};
    if (*worker->setup->worker.stop || (view->is_down && clock_seconds() < view->resume))
        return;
    Error error;
    view->is_down = !worker_read_shard(worker, (size_t)shard, &error);
    if (view->is_down)
        view->failure = error;
    if (view->has_ended || worker_may_join(worker, view))
        worker->has_news = true;
}

// Fails only where trying again is of no use.
static bool worker_survey(PoolWorker *worker, Error *error) {
    RedisAddresses addresses = worker->setup->addresses;
    worker->has_news = false;
    thread_pool_run(worker->surveyors, (int)addresses.count, worker_survey_shard, worker);
    for (size_t i = 0; i < addresses.count; i++) {
        const Error *failure = &worker->views[i].failure;
        if (failure->kind == ERROR_INPUT)
            return error_set(error, ERROR_INPUT, "%s: %s", addresses.items[i].name,
                             failure->message);
        if (failure->kind != ERROR_NONE)
            worker_back_off(worker, i, failure);
    }
    return true;
}

// A live manager outranks an end, which a shard that was away may keep from an earlier run.
static bool worker_sees_end(const PoolWorker *worker) {
    bool has_ended = false;
    for (size_t i = 0; i < worker->setup->addresses.count; i++) {
        if (worker->views[i].term.text[0])
            return false;
        has_ended |= worker->views[i].has_ended;
    }
    return has_ended;
}

// Workers take turns among the shards that have a manager.
static bool worker_choose_shard(PoolWorker *worker, size_t *shard) {
    size_t open[MAX_SHARDS], count = 0;
    for (size_t i = 0; i < worker->setup->addresses.count; i++)
        if (worker_may_join(worker, &worker->views[i]))
            open[count++] = i;
    if (count == 0)
        return false;
    *shard = open[0];
    if (count == 1)
        return true;
    Client *client = &worker->views[*shard].client;
    Key key = key_of(&worker->setup->addresses.items[*shard], "turn");
    Error cause; // a shard that cannot count is passed over
    const redisReply *turn =
        client_call(client, &cause, "EVAL %s 1 %s %d", TAKE_TURN, key.text, ENDED_SECONDS);
    if (!turn)
        worker_report(worker, *shard, &cause);
    *shard = open[turn ? (size_t)turn->integer % count : 1];
    return true;
}

static void worker_close_views(PoolWorker *worker) {
    for (size_t i = 0; i < worker->setup->addresses.count; i++)
        client_close(&worker->views[i].client);
}

// Fails like worker_survey(), or if the worker is set aside and does not wait.
static bool worker_join(PoolWorker *worker, size_t shard, Error *error) {
    const PoolWorkerSetup *setup = worker->setup;
    ShardView *view = &worker->views[shard];
    WorkerSessionSetup session = {&setup->addresses.items[shard], view->term,
                                  id_make(worker->process, shard, ++worker->sessions), setup->name,
                                  setup->worker};
    worker_close_views(worker);
    worker->waiting_for = NULL;
    log_line(setup->log, "joining the pool at %s as %s", session.address->name, setup->name);
    double start = clock_seconds();
    worker_session_run(&session, error);
    if (error->kind == ERROR_INPUT && !setup->waits_after_run) {
        error->kind = ERROR_SYSTEM;
        return false;
    }
    if (error->kind == ERROR_INPUT)
        worker->refuser = session.term;
    if (clock_seconds() - start >= STEADY_SECONDS)
        *view = (ShardView){0};
    Error cause = *error;
    if (!worker_survey(worker, error))
        return false;
    if (!worker_sees_end(worker) && !view->is_down) // neither explains it
        worker_back_off(worker, shard, &cause);
    return true;
}

static void worker_wait(PoolWorker *worker, const char *what) {
    if (worker->waiting_for != what)
        log_line(worker->setup->log, "waiting for %s", what);
    worker->waiting_for = what;
    pause_unless_stopped(LOOK_SECONDS, worker->setup->worker.stop);
}

static bool worker_run(PoolWorker *worker, Error *error) {
    const PoolWorkerSetup *setup = worker->setup;
    while (worker_survey(worker, error)) {
        if (*setup->worker.stop)
            return error_set(error, ERROR_INTERRUPTED, "the worker was told to stop");
        bool has_ended = worker_sees_end(worker);
        if (has_ended && !setup->waits_after_run) {
            log_line(setup->log, "the run has ended; --after-run wait would wait for the next");
            return true;
        }
        size_t shard;
        if (!worker_choose_shard(worker, &shard))
            worker_wait(worker, has_ended ? "the next run" : "a manager");
        else if (!worker_join(worker, shard, error))
            break;
    }
    return false;
}

bool pool_worker_serve(const PoolWorkerSetup *setup, Error *error) {
    PoolWorker worker = {setup, memory_new(setup->addresses.count, sizeof(ShardView)),
                         .process = id_random()};
    worker.surveyors = thread_pool_new((int)setup->addresses.count, error);
    bool ok = worker.surveyors && worker_run(&worker, error);
    thread_pool_free(worker.surveyors);
    worker_close_views(&worker);
    free(worker.views);
    return ok;
}
