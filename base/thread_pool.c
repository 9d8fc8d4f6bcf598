#include "base/thread_pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

// Rounds come within microseconds of each other, which is less than it takes to wake a thread.
enum { YIELDS_BEFORE_SLEEP = 500 };

// A thread's CPU clock takes a system call, which is too slow for each round.
typedef struct {
    ThreadPool *pool;
    pthread_t id;
    double cpu_before, busy; // seconds: of CPU time when timing started, and on tasks since
} Helper;

struct ThreadPool {
    Helper *threads;
    int helpers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint round;    // how many have begun
    atomic_uint finished; // grows by one for each helper in each round
    atomic_int next;
    int count;
    void (*task)(void *context, int index); // NULL ends the helpers
    void *context;
    double started, cpu_before, waited; // the caller's seconds, for timing
};

static void await(ThreadPool *pool, const atomic_uint *counter, unsigned value) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && atomic_load(counter) != value; i++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(counter) != value)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void advance(ThreadPool *pool, atomic_uint *counter) {
    atomic_fetch_add(counter, 1);
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void work(ThreadPool *pool) {
    for (int index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->context, index);
}

static void *help(void *argument) {
    Helper *helper = argument;
    ThreadPool *pool = helper->pool;
    for (unsigned round = 1;; round++) {
        await(pool, &pool->round, round);
        if (!pool->task)
            return NULL;
        double started = clock_seconds();
        work(pool);
        helper->busy += clock_seconds() - started;
        advance(pool, &pool->finished);
    }
}

ThreadPool *thread_pool_new(int threads, Error *error) {
    ThreadPool *pool = memory_new(1, sizeof *pool);
    pool->threads = memory_new((size_t)threads, sizeof *pool->threads);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->helpers < threads - 1; pool->helpers++) {
        Helper *helper = &pool->threads[pool->helpers];
        helper->pool = pool;
        errno = pthread_create(&helper->id, NULL, help, helper);
        if (errno) {
            error_errno(error, "cannot start %d threads", threads);
            thread_pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void thread_pool_free(ThreadPool *pool) {
    if (!pool)
        return;
    pool->task = NULL;
    advance(pool, &pool->round);
    for (int i = 0; i < pool->helpers; i++)
        pthread_join(pool->threads[i].id, NULL);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->changed);
    free(pool->threads);
    free(pool);
}

void thread_pool_run(ThreadPool *pool, int count, void (*task)(void *context, int index),
                     void *context) {
    pool->task = task;
    pool->context = context;
    pool->count = count;
    atomic_store(&pool->next, 0);
    advance(pool, &pool->round);
    work(pool);
    double done = clock_seconds();
    await(pool, &pool->finished, atomic_load(&pool->round) * (unsigned)pool->helpers);
    pool->waited += clock_seconds() - done;
}

static double cpu_seconds_of(pthread_t thread) {
    clockid_t clock;
    struct timespec used = {0};
    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

void thread_pool_start_timing(ThreadPool *pool) {
    pool->started = clock_seconds();
    pool->cpu_before = cpu_seconds_of(pthread_self());
    pool->waited = 0;
    for (Helper *it = pool->threads; it < pool->threads + pool->helpers; it++) {
        it->cpu_before = cpu_seconds_of(it->id);
        it->busy = 0;
    }
}

double thread_pool_cpu_seconds(const ThreadPool *pool) {
    double own = cpu_seconds_of(pthread_self()) - pool->cpu_before;
    double busy = clock_seconds() - pool->started - pool->waited;
    double sum = MIN(own, busy);
    for (const Helper *it = pool->threads; it < pool->threads + pool->helpers; it++) {
        double used = cpu_seconds_of(it->id) - it->cpu_before;
        sum += MIN(used, it->busy);
    }
    return sum;
}
