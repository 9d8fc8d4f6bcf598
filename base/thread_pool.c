#include "base/thread_pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

// Rounds come within microseconds of each other, which is less than it takes to wake a thread.
enum { YIELDS_BEFORE_SLEEP = 500 };

struct Team {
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

static void await(Team *team, const atomic_uint *counter, unsigned value) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && atomic_load(counter) != value; i++)
        sched_yield();
    pthread_mutex_lock(&team->lock);
    while (atomic_load(counter) != value)
        pthread_cond_wait(&team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

static void advance(Team *team, atomic_uint *counter) {
    atomic_fetch_add(counter, 1);
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

static void work(Team *team) {
    for (int index; (index = atomic_fetch_add(&team->next, 1)) < team->count;)
        team->task(team->context, index);
}

static void *help(void *argument) {
    Team *team = argument;
    for (unsigned round = 1;; round++) {
        await(team, &team->round, round);
        if (!team->task)
            return NULL;
        work(team);
        advance(team, &team->finished);
    }
}

Team *team_new(int threads, Error *error) {
    Team *team = memory_new(1, sizeof *team);
    team->threads = memory_new((size_t)threads, sizeof *team->threads);
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->changed, NULL);
    for (; team->helpers < threads - 1; team->helpers++) {
        errno = pthread_create(&team->threads[team->helpers], NULL, help, team);
        if (errno) {
            error_errno(error, "cannot start %d threads", threads);
            team_free(team);
            return NULL;
        }
    }
    return team;
}

void team_free(Team *team) {
    if (!team)
        return;
    team->task = NULL;
    advance(team, &team->round);
    for (int i = 0; i < team->helpers; i++)
        pthread_join(team->threads[i], NULL);
    pthread_mutex_destroy(&team->lock);
    pthread_cond_destroy(&team->changed);
    free(team->threads);
    free(team);
}

void team_run(Team *team, int count, void (*task)(void *context, int index), void *context) {
    team->task = task;
    team->context = context;
    team->count = count;
    atomic_store(&team->next, 0);
    advance(team, &team->round);
    work(team);
    await(team, &team->finished, atomic_load(&team->round) * (unsigned)team->helpers);
}
