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
#include "farm/worker/worker.h"

enum { UPDATE_NANOSECONDS = 100000000, SECOND_NANOSECONDS = 1000000000 };

typedef struct Arrival {
    int number, stream;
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

    pthread_mutex_t mutex; // guards the lists, which are all oldest first
    pthread_cond_t job_over;
    Ticket *tickets;
    Arrival *arrivals;
    ThreadWorker *thread_workers;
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
        manager_attach(&farm->manager, arrival->number, arrival->stream, arrival->in_process);
        free(arrival);
        arrival = next;
    }
}

// Hands a ticket, unless it is NULL, to its waiter, and finds the next to play.
static Ticket *farm_next_ticket(Farm *farm, Ticket *ended) {
    pthread_mutex_lock(&farm->mutex);
    if (ended) {
        ended->over = true;
        pthread_cond_broadcast(&farm->job_over);
    }
    Ticket *ticket = farm->tickets;
    while (ticket && ticket->over)
        ticket = ticket->next;
    pthread_mutex_unlock(&farm->mutex);
    return ticket;
}

static void farm_advance_jobs(Farm *farm) {
    Manager *manager = &farm->manager;
    while (!manager->ticket || manager_tend_job(manager)) {
        Ticket *ended = manager->ticket;
        if (ended)
            manager_end_job(manager);
        Ticket *next = farm_next_ticket(farm, ended);
        if (!next)
            return;
        manager_begin_job(manager, next);
    }
}

static void *farm_main(void *context) {
    Farm *farm = context;
    while (!farm->closing) {
        farm_take_arrivals(farm);
        farm_advance_jobs(farm);
        manager_exchange(&farm->manager);
    }
    farm_take_arrivals(farm);
    manager_shut_down(&farm->manager);
    return NULL;
}

static void farm_free(Farm *farm) {
    blob_sender_free(farm->manager.sender);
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
    while (farm->tickets) {
        Ticket *ticket = farm->tickets;
        farm->tickets = ticket->next;
        ticket_free(ticket);
    }
    farm_free(farm);
}

static void farm_add_arrival(Farm *farm, int number, int stream, bool in_process) {
    Arrival *arrival = memory_new(1, sizeof *arrival);
    *arrival = (Arrival){number, stream, in_process, NULL};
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
    farm_add_arrival(farm, roster_number(farm->manager.roster, name), stream, false);
    return true;
}

void farm_locate(Farm *farm, const char *name, const Site *site) {
    Roster *roster = farm->manager.roster;
    roster_set_site(roster, roster_number(roster, name), site);
}

void farm_report(Farm *farm, const char *name, WorkerState state, const Error *cause) {
    Roster *roster = farm->manager.roster;
    roster_set_state(roster, roster_number(roster, name), state, cause);
}

MemoryCache *farm_blobs(Farm *farm) {
    return blob_sender_cache(farm->manager.sender);
}

WorkerState farm_worker_state(Farm *farm, const char *name) {
    Roster *roster = farm->manager.roster;
    return roster_state(roster, roster_number(roster, name));
}

static void *thread_worker_main(void *context) {
    const WorkerSetup *setup = context;
    Error error; // the worker tells the manager itself
    worker_serve(setup, &error);
    close(setup->input);
    return NULL;
}

// Workers with equal counts are told apart as "threads:2", "threads:2#2" and so on.
static int farm_enrol_threads(Farm *farm, ThreadWorker *worker) {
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
    return roster_number(farm->manager.roster, name);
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
                                  .shared_blobs = farm_blobs(farm)};
    int code = pthread_create(&worker->thread, NULL, thread_worker_main, &worker->setup);
    if (code != 0) {
        close(ends[0]);
        close(ends[1]);
        free(worker);
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    farm_add_arrival(farm, farm_enrol_threads(farm, worker), ends[0], true);
    return true;
}

Ticket *farm_submit(Farm *farm, const Order *order) {
    Ticket *ticket = ticket_new(&farm->setup, order, farm->next_tag++);
    pthread_mutex_lock(&farm->mutex);
    LIST_APPEND(Ticket, farm->tickets, ticket);
    pthread_mutex_unlock(&farm->mutex);
    waker_wake(farm->manager.waker);
    return ticket;
}

uint32_t farm_stored(const Ticket *ticket) {
    return ticket->stored;
}

// Waits a little while. If the ticket is over by then, it leaves the list.
static bool farm_collect_ticket(Farm *farm, Ticket *ticket) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += UPDATE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    pthread_mutex_lock(&farm->mutex);
    if (!ticket->over)
        pthread_cond_timedwait(&farm->job_over, &farm->mutex, &until);
    bool over = ticket->over;
    if (over) {
        Ticket **link = &farm->tickets;
        while (*link != ticket)
            link = &(*link)->next;
        *link = ticket->next;
    }
    pthread_mutex_unlock(&farm->mutex);
    return over;
}

bool farm_wait(Farm *farm, Ticket *ticket, Progress progress, Outcome *outcome, Error *error) {
    for (bool over = false; !over;) {
        over = farm_collect_ticket(farm, ticket);
        if (progress.update)
            progress.update(progress.context, ticket->done, ticket->order.games);
    }
    bool ok = ticket_outcome(ticket, outcome, error);
    ticket_free(ticket);
    return ok;
}

void farm_cancel(Farm *farm, Ticket *const *tickets, size_t count) {
    for (size_t i = 0; i < count; i++)
        tickets[i]->cancelled = true;
    waker_wake(farm->manager.waker);
    for (size_t i = 0; i < count; i++) {
        while (!farm_collect_ticket(farm, tickets[i]))
            continue;
        ticket_free(tickets[i]);
    }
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
