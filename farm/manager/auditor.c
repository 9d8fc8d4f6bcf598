#include "farm/manager/auditor.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "farm/play/runner.h"
#include "farm/protocol/channel.h"

typedef struct {
    Claim *items;
    size_t count, capacity;
} Claims;

struct Auditor {
    const Order *order;
    const Kernels *kernels;
    int waker;
    pthread_t thread;
    bool started;
    atomic_bool stop;

    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t changed;
    Claims waiting, refuted;
    size_t backlog;
};

static void claims_push(Claims *claims, Claim claim) {
    claims->items =
        memory_reserve(claims->items, &claims->capacity, claims->count + 1, sizeof claim);
    claims->items[claims->count++] = claim;
}

const Game *order_opening(const Order *order, uint32_t index) {
    const Openings *openings = &order->openings;
    return order->job.kind == JOB_MATCH ? &openings->games[index / 2 % openings->count] : NULL;
}

static bool auditor_await_claim(Auditor *auditor, Claim *claim) {
    pthread_mutex_lock(&auditor->mutex);
    while (auditor->waiting.count == 0 && !auditor->stop)
        pthread_cond_wait(&auditor->changed, &auditor->mutex);
    bool found = !auditor->stop;
    if (found)
        *claim = auditor->waiting.items[--auditor->waiting.count];
    pthread_mutex_unlock(&auditor->mutex);
    return found;
}

static void auditor_judge(Auditor *auditor, Claim claim, const GameRecord *truth) {
    Buffer bytes = {0};
    record_encode(truth, &bytes);
    bool holds = hash_equal(hash_of(bytes.data, bytes.size), claim.record);
    buffer_free(&bytes);
    pthread_mutex_lock(&auditor->mutex);
    if (holds)
        auditor->backlog--;
    else
        claims_push(&auditor->refuted, claim);
    pthread_mutex_unlock(&auditor->mutex);
    waker_wake(auditor->waker);
}

static void *auditor_main(void *context) {
    Auditor *auditor = context;
    const Order *order = auditor->order;
    RunnerSetup setup = {
        .job = &order->job,
        .models = {order->models[0], order->models[1]},
        .kernels = auditor->kernels,
        .games_at_once = 1,
        .stop = &auditor->stop,
    };
    Runner *runner = runner_new(&setup);
    Claim claim;
    GameRecord truth;
    Error stopped; // a pure game can fail in no other way
    while (
        auditor_await_claim(auditor, &claim) &&
        runner_play_one(runner, claim.index, order_opening(order, claim.index), &truth, &stopped))
        auditor_judge(auditor, claim, &truth);
    runner_free(runner);
    return NULL;
}

Auditor *auditor_new(const Order *order, const Kernels *kernels, int waker) {
    Auditor *auditor = memory_new(1, sizeof *auditor);
    auditor->order = order;
    auditor->kernels = kernels;
    auditor->waker = waker;
    pthread_mutex_init(&auditor->mutex, NULL);
    pthread_cond_init(&auditor->changed, NULL);
    return auditor;
}

void auditor_free(Auditor *auditor) {
    pthread_mutex_lock(&auditor->mutex);
    auditor->stop = true;
    pthread_cond_signal(&auditor->changed);
    pthread_mutex_unlock(&auditor->mutex);
    if (auditor->started)
        pthread_join(auditor->thread, NULL);
    pthread_cond_destroy(&auditor->changed);
    pthread_mutex_destroy(&auditor->mutex);
    free(auditor->waiting.items);
    free(auditor->refuted.items);
    free(auditor);
}

bool auditor_submit(Auditor *auditor, Claim claim, Error *error) {
    int code = auditor->started ? 0 : pthread_create(&auditor->thread, NULL, auditor_main, auditor);
    if (code != 0)
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    auditor->started = true;
    pthread_mutex_lock(&auditor->mutex);
    claims_push(&auditor->waiting, claim);
    auditor->backlog++;
    pthread_cond_signal(&auditor->changed);
    pthread_mutex_unlock(&auditor->mutex);
    return true;
}

bool auditor_take_false(Auditor *auditor, Claim *claim) {
    pthread_mutex_lock(&auditor->mutex);
    bool found = auditor->refuted.count > 0;
    if (found) {
        *claim = auditor->refuted.items[--auditor->refuted.count];
        auditor->backlog--;
    }
    pthread_mutex_unlock(&auditor->mutex);
    return found;
}

// Returns how many it drops.
static size_t claims_drop(Claims *claims, int64_t worker) {
    size_t before = claims->count;
    claims->count = 0;
    for (size_t i = 0; i < before; i++)
        if (claims->items[i].worker != worker)
            claims->items[claims->count++] = claims->items[i];
    return before - claims->count;
}

void auditor_forget(Auditor *auditor, int64_t worker) {
    pthread_mutex_lock(&auditor->mutex);
    auditor->backlog -=
        claims_drop(&auditor->waiting, worker) + claims_drop(&auditor->refuted, worker);
    pthread_mutex_unlock(&auditor->mutex);
}

size_t auditor_backlog(Auditor *auditor) {
    pthread_mutex_lock(&auditor->mutex);
    size_t backlog = auditor->backlog;
    pthread_mutex_unlock(&auditor->mutex);
    return backlog;
}
