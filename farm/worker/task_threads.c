#include "farm/worker/task_threads.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "farm/play/runner.h"
#include "farm/protocol/channel.h"

enum { URGENT_RESULT_BYTES = 1 << 15 };

// A job lives on after a cancel until the last thread has let go of it.
typedef struct {
    Job job;
    Model *models[2];
    atomic_bool stop;
    atomic_int references;
} Task;

enum { BUSY_TICKS_PER_SECOND = 100 };

typedef struct {
    uint32_t index;
    Game opening;
} Waiting;

typedef struct {
    _Alignas(64) _Atomic uint64_t progress; // often written, so threads share no cache line
    Crew *crew;
    pthread_t thread;
    Task *task;
    size_t playing;
} Hand;

struct Crew {
    const Kernels *kernels;
    int waker;
    Hand *hands;
    int threads, started;
    atomic_size_t queued; // changed under the mutex; read without it to skip an empty queue

    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t changed;
    bool ending, woken;
    Task *task;
    Waiting *queue; // `queued` games from `front` on
    size_t front, capacity;
    size_t playing;
    Buffer results;
    Error failure;
};

static void task_release(Task *task) {
    if (!task || atomic_fetch_sub(&task->references, 1) > 1)
        return;
    model_release(task->models[0]);
    model_release(task->models[1]);
    free(task);
}

// A thread takes no more than its share of the games at hand. That spreads a small job over all
// the threads, and has them reach the end of any job together.
static bool hand_next(void *context, uint32_t *index, Game *opening) {
    Hand *hand = context;
    Crew *crew = hand->crew;
    if (crew->queued == 0)
        return false;
    pthread_mutex_lock(&crew->mutex);
    bool takes = crew->task == hand->task && crew->queued > 0 &&
                 hand->playing * (size_t)crew->threads < crew->queued + crew->playing;
    if (takes) {
        const Waiting *game = &crew->queue[crew->front++];
        *index = game->index;
        if (hand->task->job.kind == JOB_MATCH)
            *opening = game->opening;
        crew->queued--;
        crew->playing++;
        hand->playing++;
    }
    pthread_mutex_unlock(&crew->mutex);
    return takes;
}

static void hand_finish(void *context, const GameRecord *record, const TaskCost *cost) {
    Hand *hand = context;
    Crew *crew = hand->crew;
    bool wakes = false;
    pthread_mutex_lock(&crew->mutex);
    if (crew->task == hand->task) {
        result_put(&crew->results, record, cost);
        crew->playing--;
        hand->playing--;
        wakes = !crew->woken && (crew->queued == 0 || crew->results.size >= URGENT_RESULT_BYTES);
        crew->woken |= wakes;
    }
    pthread_mutex_unlock(&crew->mutex);
    if (wakes)
        waker_wake(crew->waker);
}

// Waits for a game of the hand's task; false once that task is over.
static bool hand_await_games(Hand *hand) {
    Crew *crew = hand->crew;
    pthread_mutex_lock(&crew->mutex);
    while (crew->task == hand->task && (crew->queued == 0 || hand->task->stop))
        pthread_cond_wait(&crew->changed, &crew->mutex);
    bool current = crew->task == hand->task;
    pthread_mutex_unlock(&crew->mutex);
    return current;
}

// The first error stops the other threads, whose own errors then say nothing new.
static void hand_fail(Hand *hand, const Error *error) {
    Crew *crew = hand->crew;
    pthread_mutex_lock(&crew->mutex);
    if (!atomic_exchange(&hand->task->stop, true))
        crew->failure = *error;
    pthread_mutex_unlock(&crew->mutex);
    waker_wake(crew->waker);
}

static void hand_play_task(Hand *hand) {
    Task *task = hand->task;
    RunnerSetup setup = {
        .job = &task->job,
        .models = {task->models[0], task->models[1]},
        .kernels = hand->crew->kernels,
        .games_at_once = RUNNER_GAMES,
        .stop = &task->stop,
        .progress = &hand->progress,
    };
    GameSource source = {hand_next, hand_finish, hand};
    Runner *runner = NULL;
    while (hand_await_games(hand)) {
        runner = runner ? runner : runner_new(&setup);
        Error error;
        if (!runner_play(runner, &source, &error))
            hand_fail(hand, &error);
    }
    if (runner)
        runner_free(runner);
}

static bool hand_await_task(Hand *hand) {
    Crew *crew = hand->crew;
    pthread_mutex_lock(&crew->mutex);
    while (!crew->task && !crew->ending)
        pthread_cond_wait(&crew->changed, &crew->mutex);
    hand->task = crew->task;
    hand->playing = 0;
    if (hand->task)
        hand->task->references++;
    pthread_mutex_unlock(&crew->mutex);
    return hand->task != NULL;
}

static void *hand_main(void *context) {
    Hand *hand = context;
    while (hand_await_task(hand)) {
        hand_play_task(hand);
        task_release(hand->task);
    }
    return NULL;
}

Crew *crew_start(int threads, const Kernels *kernels, int waker, Error *error) {
    Crew *crew = memory_new(1, sizeof *crew);
    crew->kernels = kernels;
    crew->waker = waker;
    crew->threads = threads;
    crew->hands = memory_new_table((size_t)threads, sizeof(Hand));
    pthread_mutex_init(&crew->mutex, NULL);
    pthread_cond_init(&crew->changed, NULL);
    for (; crew->started < threads; crew->started++) {
        Hand *hand = &crew->hands[crew->started];
        hand->crew = crew;
        int code = pthread_create(&hand->thread, NULL, hand_main, hand);
        if (code != 0) {
            error_set(error, ERROR_SYSTEM, "cannot start %d threads: %s", threads, strerror(code));
            crew_stop(crew);
            return NULL;
        }
    }
    return crew;
}

void crew_stop(Crew *crew) {
    pthread_mutex_lock(&crew->mutex);
    crew->ending = true;
    pthread_mutex_unlock(&crew->mutex);
    crew_cancel(crew);
    for (int i = 0; i < crew->started; i++)
        pthread_join(crew->hands[i].thread, NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->mutex);
    buffer_free(&crew->results);
    free(crew->queue);
    free(crew->hands);
    free(crew);
}

void crew_cancel(Crew *crew) {
    pthread_mutex_lock(&crew->mutex);
    Task *task = crew->task;
    if (task)
        task->stop = true;
    crew->task = NULL;
    crew->queued = 0;
    crew->front = crew->playing = 0;
    crew->failure.kind = ERROR_NONE;
    buffer_clear(&crew->results);
    pthread_mutex_unlock(&crew->mutex);
    pthread_cond_broadcast(&crew->changed);
    task_release(task);
}

void crew_queue(Crew *crew, uint32_t first, uint32_t count, const Game *openings) {
    pthread_mutex_lock(&crew->mutex);
    size_t queued = crew->queued;
    if (crew->front > queued) {
        memcpy(crew->queue, crew->queue + crew->front, queued * sizeof(Waiting));
        crew->front = 0;
    }
    size_t end = crew->front + queued;
    crew->queue = memory_reserve(crew->queue, &crew->capacity, end + count, sizeof(Waiting));
    for (uint32_t i = 0; i < count; i++) {
        crew->queue[end + i].index = first + i;
        if (openings)
            crew->queue[end + i].opening = openings[i];
    }
    crew->queued += count;
    pthread_mutex_unlock(&crew->mutex);
    pthread_cond_broadcast(&crew->changed);
}

size_t crew_queued(const Crew *crew) {
    return crew->queued;
}

void crew_play(Crew *crew, const Job *job, Model *const models[2]) {
    Task *task = memory_new(1, sizeof *task);
    task->job = *job;
    task->models[0] = model_retain(models[0]);
    task->models[1] = model_retain(models[1]);
    task->references = 1;
    pthread_mutex_lock(&crew->mutex);
    crew->task = task;
    pthread_mutex_unlock(&crew->mutex);
    pthread_cond_broadcast(&crew->changed);
}

// Splits the results between games, into messages well within a frame's limit.
static void put_results(const Buffer *results, uint64_t tag, Buffer *out) {
    Reader rest = reader_of(results->data, results->size);
    while (rest.left > 0) {
        Message message = {.type = MESSAGE_RESULT, .tag = tag, .results = rest};
        TaskCost cost;
        Reader record;
        Error unused;
        while (rest.left > 0 && message.results.left - rest.left < MAX_FRAME_BYTES / 4)
            result_take(&rest, &cost, &record, &unused);
        message.results.left -= rest.left;
        message_encode(&message, out);
    }
}

bool crew_collect(Crew *crew, uint64_t tag, Buffer *out) {
    pthread_mutex_lock(&crew->mutex);
    Buffer results = crew->results;
    Message failure = {.type = MESSAGE_ERROR, .tag = tag, .error = crew->failure};
    bool busy = crew->queued + crew->playing > 0;
    crew->results = (Buffer){0};
    crew->failure.kind = ERROR_NONE;
    crew->woken = false;
    pthread_mutex_unlock(&crew->mutex);

    put_results(&results, tag, out);
    buffer_free(&results);
    if (failure.error.kind != ERROR_NONE)
        message_encode(&failure, out);
    return busy;
}

// A thread that computes is advancing, even within one long call of the solver.
static uint64_t hand_busy_ticks(const Hand *hand) {
    clockid_t clock;
    struct timespec busy = {0};
    if (pthread_getcpuclockid(hand->thread, &clock) == 0)
        clock_gettime(clock, &busy);
    return (uint64_t)busy.tv_sec * BUSY_TICKS_PER_SECOND +
           (uint64_t)busy.tv_nsec / (1000000000 / BUSY_TICKS_PER_SECOND);
}

uint64_t crew_progress(Crew *crew) {
    uint64_t progress = 0;
    for (int i = 0; i < crew->threads; i++)
        progress += atomic_load_explicit(&crew->hands[i].progress, memory_order_relaxed) +
                    hand_busy_ticks(&crew->hands[i]);
    return progress;
}
