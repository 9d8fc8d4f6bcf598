#include "base/thread_pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

// Rounds come within microseconds of each other, which is less than it takes to wake a thread.
enum { YIELDS_BEFORE_SLEEP = 500 };

struct ThreadPool {
    pthread_t *threads;
    int helpers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint round;    // how many have begun
    atomic_uint finished; // grows by one for each helper in each round
    atomic_int next;
    int count;
    void (*task)(void *context, int index); // NULL ends the helpers
    void *context;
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
    ThreadPool *pool = argument;
    for (unsigned round = 1;; round++) {
        await(pool, &pool->round, round);
        if (!pool->task)
            return NULL;
        work(pool);
        advance(pool, &pool->finished);
    }
}

ThreadPool *thread_pool_new(int threads, Error *error) {
    ThreadPool *pool = memory_new(1, sizeof *pool);
    pool->threads = memory_new((size_t)threads, sizeof *pool->threads);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->helpers < threads - 1; pool->helpers++) {
        errno = pthread_create(&pool->threads[pool->helpers], NULL, help, pool);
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
        pthread_join(pool->threads[i], NULL);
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
    await(pool, &pool->finished, atomic_load(&pool->round) * (unsigned)pool->helpers);
}
