// The calls that other threads make, and how they reach the manager's thread.
#include "farm/manager/farm.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/manager/manager.h"
#include "farm/manager/transport.h"
#include "farm/worker/worker.h"

enum { UPDATE_NANOSECONDS = 100000000, SECOND_NANOSECONDS = 1000000000 };

typedef struct Arrival {
    char *name;
    int stream;
    bool in_process;
    struct Arrival *next;
} Arrival;

typedef struct ThreadWorker {
    WorkerSetup setup;
    pthread_t thread;
    struct ThreadWorker *next;
} ThreadWorker;

struct Farm {
    FarmSetup setup;
    Manager manager;
    pthread_t thread;
    atomic_bool closing;
    _Atomic uint64_t next_tag;

    pthread_mutex_t mutex; // guards the lists
    pthread_cond_t job_over;
    ActiveJob *waiting; // that the manager has not begun, in the order in which it will
    Arrival *arrivals;  // oldest first
    ThreadWorker *thread_workers;
    Blob *ahead[2]; // see farm_send_ahead(); for games, and for long tasks
};

#define LIST_APPEND(type, head, item)                                                              \
    do {                                                                                           \
        __typeof__(type) **end = &(head);                                                          \
        while (*end)                                                                               \
            end = &(*end)->next;                                                                   \
        *end = (item);                                                                             \
    } while (0)

static void farm_take_arrivals(Farm *farm) {
    pthread_mutex_lock(&farm->mutex);
    Arrival *arrival = farm->arrivals;
    farm->arrivals = NULL;
    pthread_mutex_unlock(&farm->mutex);
    while (arrival) {
        Arrival *next = arrival->next;
        manager_attach(&farm->manager, arrival->name, arrival->stream, arrival->in_process);
        free(arrival->name);
        free(arrival);
        arrival = next;
    }
}

static void farm_take_blobs(Farm *farm) {
    pthread_mutex_lock(&farm->mutex);
    for (size_t i = 0; i < COUNT_OF(farm->ahead); i++) {
        if (farm->ahead[i])
            manager_send_ahead(&farm->manager, farm->ahead[i], i);
        farm->ahead[i] = NULL;
    }
    pthread_mutex_unlock(&farm->mutex);
}

static ActiveJob *farm_take_job(Farm *farm) {
    pthread_mutex_lock(&farm->mutex);
    ActiveJob *job = farm->waiting;
    if (job && manager_wants_job(&farm->manager, job->plan.shape.priority))
        farm->waiting = job->next;
    else
        job = NULL;
    // The caller may act on what it has so far, so a lasting fault must not wait for the next
    // sample.
    if (job && !farm->waiting && !job->plan.shape.is_long)
        intake_sample_anew(&farm->manager);
    pthread_mutex_unlock(&farm->mutex);
    return job;
}

// The next job is begun before the last is ended, so that blobs that both use stay on offer.
static void farm_advance_jobs(Farm *farm) {
    for (;;) {
        ActiveJob *job;
        while ((job = farm_take_job(farm)))
            manager_begin_job(&farm->manager, job);
        if (!(job = manager_tend_jobs(&farm->manager)))
            return;
        pthread_mutex_lock(&farm->mutex);
        job->over = true;
        pthread_cond_broadcast(&farm->job_over);
        pthread_mutex_unlock(&farm->mutex);
    }
}

static void *farm_main(void *context) {
    Farm *farm = context;
    while (!farm->closing) {
        farm_take_arrivals(farm);
        farm_take_blobs(farm);
        farm_advance_jobs(farm);
        manager_exchange(&farm->manager);
    }
    farm_take_arrivals(farm);
    farm_take_blobs(farm);
    manager_shut_down(&farm->manager);
    return NULL;
}

static void farm_free(Farm *farm) {
    blob_sender_free(farm->manager.sender);
    scheduler_free(farm->manager.scheduler);
    roster_free(farm->manager.roster);
    close(farm->manager.waker);
    awake_clock_free(farm->manager.clock);
    pthread_cond_destroy(&farm->job_over);
    pthread_mutex_destroy(&farm->mutex);
    free(farm);
}

Farm *farm_open(const FarmSetup *setup, Error *error) {
    int waker = waker_open(error);
    if (waker < 0)
        return NULL;
    AwakeClock *clock = awake_clock_start(error);
    if (!clock) {
        close(waker);
        return NULL;
    }
    Farm *farm = memory_new(1, sizeof *farm);
    farm->setup = *setup;
    if (setup->lease_seconds <= 0)
        farm->setup.lease_seconds = FARM_LEASE_SECONDS;
    if (setup->patience_seconds <= 0)
        farm->setup.patience_seconds = FARM_PATIENCE_SECONDS;
    farm->manager = (Manager){
        .setup = &farm->setup, .roster = roster_new(setup->log), .clock = clock, .waker = waker};
    farm->manager.sender =
        blob_sender_new(farm->manager.roster, setup->log, farm->setup.lease_seconds);
    farm->manager.scheduler = scheduler_new(farm->setup.lease_seconds);
    // Tags start at the time of day, so that results meant for an earlier process match no job.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    farm->next_tag = (uint64_t)now.tv_sec * SECOND_NANOSECONDS + (uint64_t)now.tv_nsec + 1;
    pthread_mutex_init(&farm->mutex, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&farm->job_over, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int code = pthread_create(&farm->thread, NULL, farm_main, farm);
    if (code == 0)
        return farm;
    error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    farm_free(farm);
    return NULL;
}

void farm_close(Farm *farm) {
    if (!farm)
        return;
    farm->closing = true;
    waker_wake(farm->manager.waker);
    pthread_join(farm->thread, NULL);
    while (farm->thread_workers) {
        ThreadWorker *worker = farm->thread_workers;
        farm->thread_workers = worker->next;
        pthread_join(worker->thread, NULL);
        free(worker);
    }
    farm_free(farm);
}

static void farm_add_arrival(Farm *farm, const char *name, int stream, bool in_process) {
    Arrival *arrival = memory_new(1, sizeof *arrival);
    *arrival = (Arrival){memory_copy_text(name), stream, in_process, NULL};
    pthread_mutex_lock(&farm->mutex);
    LIST_APPEND(Arrival, farm->arrivals, arrival);
    pthread_mutex_unlock(&farm->mutex);
    waker_wake(farm->manager.waker);
}

bool farm_attach(Farm *farm, const char *name, int stream) {
    if (farm_worker_state(farm, name) == WORKER_SET_ASIDE) {
        close(stream);
        return false;
    }
    farm_add_arrival(farm, name, stream, false);
    return true;
}

void farm_locate(Farm *farm, const char *name, const Site *site) {
    roster_locate(farm->manager.roster, name, site);
}

void farm_report(Farm *farm, const char *name, WorkerState state, const Error *cause) {
    roster_tell(farm->manager.roster, name, state, cause);
}

void farm_halt(Farm *farm, const Error *cause) {
    farm->manager.halt = cause;
    waker_wake(farm->manager.waker);
}

void farm_remove(Farm *farm, const char *name) {
    roster_remove(farm->manager.roster, name);
}

void farm_readmit(Farm *farm, const char *name) {
    roster_readmit(farm->manager.roster, name);
}

bool farm_worker_is_caught(Farm *farm, const char *name) {
    return roster_is_caught(farm->manager.roster, name);
}

MemoryCache *farm_blobs(Farm *farm) {
    return blob_sender_cache(farm->manager.sender);
}

WorkerState farm_worker_state(Farm *farm, const char *name) {
    return roster_state_of(farm->manager.roster, name);
}

static void *thread_worker_main(void *context) {
    const WorkerSetup *setup = context;
    Error error; // the worker tells the manager itself
    worker_serve(setup, &error);
    close(setup->input);
    return NULL;
}

// Workers with equal counts are told apart as "threads:2", "threads:2#2" and so on.
static void farm_enrol_threads(Farm *farm, ThreadWorker *worker, int stream) {
    int threads = worker->setup.threads, rank = 1;
    pthread_mutex_lock(&farm->mutex);
    for (const ThreadWorker *other = farm->thread_workers; other; other = other->next)
        rank += other->setup.threads == threads;
    LIST_APPEND(ThreadWorker, farm->thread_workers, worker);
    pthread_mutex_unlock(&farm->mutex);
    char name[64];
    if (rank == 1)
        snprintf(name, sizeof name, "threads:%d", threads);
    else
        snprintf(name, sizeof name, "threads:%d#%d", threads, rank);
    farm_report(farm, name, WORKER_CONNECTING, NULL);
    farm_add_arrival(farm, name, stream, true);
}

bool farm_add_threads(Farm *farm, int threads, Error *error) {
    if (threads < 1 || threads > MAX_WORKER_THREADS)
        return error_set(error, ERROR_INPUT, "a worker has 1 to %d threads", MAX_WORKER_THREADS);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(error, "cannot make a socket pair");
    ThreadWorker *worker = memory_new(1, sizeof *worker);
    worker->setup = (WorkerSetup){.input = ends[1],
                                  .output = ends[1],
                                  .threads = threads,
                                  .kernels = farm->setup.kernels,
                                  .shared_blobs = farm_blobs(farm),
                                  .kinds = farm->setup.kinds};
    int code = pthread_create(&worker->thread, NULL, thread_worker_main, &worker->setup);
    if (code != 0) {
        close(ends[0]);
        close(ends[1]);
        free(worker);
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    farm_enrol_threads(farm, worker, ends[0]);
    return true;
}

static bool comes_before(const ActiveJob *job, const ActiveJob *other) {
    return job_comes_before(job->plan.shape.priority, job->tag, other->plan.shape.priority,
                            other->tag);
}

static void farm_load(Farm *farm, ActiveJob *job) {
    job->catches = farm->manager.caught;
    active_job_load(job);
}

static void farm_queue(Farm *farm, ActiveJob *job) {
    pthread_mutex_lock(&farm->mutex);
    ActiveJob **link = &farm->waiting;
    while (*link && comes_before(*link, job))
        link = &(*link)->next;
    job->next = *link;
    job->over = false;
    *link = job;
    pthread_mutex_unlock(&farm->mutex);
    waker_wake(farm->manager.waker);
}

ActiveJob *farm_submit(Farm *farm, const JobPlan *plan) {
    ActiveJob *job = active_job_new(&farm->setup, plan);
    job->tag = farm->next_tag++;
    farm_load(farm, job);
    job->stored = job->done;
    farm_queue(farm, job);
    return job;
}

void farm_send_ahead(Farm *farm, Blob *blob, bool for_long_tasks) {
    pthread_mutex_lock(&farm->mutex);
    blob_release(farm->ahead[for_long_tasks]);
    farm->ahead[for_long_tasks] = blob_retain(blob);
    pthread_mutex_unlock(&farm->mutex);
    waker_wake(farm->manager.waker);
}

// Waits a little while, and returns whether the job is over by then.
static bool farm_await(Farm *farm, const ActiveJob *job) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += UPDATE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    pthread_mutex_lock(&farm->mutex);
    while (!job->over && pthread_cond_timedwait(&farm->job_over, &farm->mutex, &until) == 0)
        continue;
    bool over = job->over;
    pthread_mutex_unlock(&farm->mutex);
    return over;
}

bool farm_wait(Farm *farm, ActiveJob *job, Progress progress, JobOutcome *outcome, Error *error) {
    for (;;) {
        for (bool over = false; !over;) {
            over = farm_await(farm, job);
            if (progress.update)
                progress.update(progress.context, job->done, job->plan.shape.tasks);
        }
        bool ok = active_job_outcome(job, outcome, error);
        if (active_job_failed(job) || job->catches == farm->manager.catching)
            return ok;
        // A worker was caught while the manager did not have the job.
        farm_load(farm, job);
        farm_queue(farm, job);
        if (job->cancelled)
            farm_cancel(farm, job);
    }
}

void farm_cancel(Farm *farm, ActiveJob *job) {
    job->cancelled = true;
    pthread_mutex_lock(&farm->mutex);
    ActiveJob **link = &farm->waiting;
    while (*link && *link != job)
        link = &(*link)->next;
    if (*link) {
        *link = job->next;
        job->over = true;
        keep_going(&job->cancelled, &job->error);
    }
    pthread_mutex_unlock(&farm->mutex);
    waker_wake(farm->manager.waker);
}

void farm_release(Farm *farm, ActiveJob *job) {
    farm_cancel(farm, job);
    while (!farm_await(farm, job))
        continue;
    active_job_free(job);
}

uint32_t farm_job_stored(const ActiveJob *job) {
    return job->stored;
}

const WorkerReport *farm_job_workers(const ActiveJob *job, size_t *count) {
    *count = job->report_count;
    return job->report;
}

Blob *const *farm_job_sums(const ActiveJob *job, size_t *count) {
    *count = job->sums.received.count;
    return job->sums.received.items;
}

size_t farm_caught(Farm *farm) {
    return farm->manager.caught;
}

AwakeClock *farm_clock(Farm *farm) {
    return farm->manager.clock;
}

bool farm_lacks_workers(Farm *farm) {
    return farm->manager.lacks_workers;
}

double farm_seconds_without_workers(Farm *farm) {
    return farm->manager.seconds_without_workers;
}

WorkerReport *farm_workers(Farm *farm, size_t *count) {
    return roster_reports(farm->manager.roster, count);
}
