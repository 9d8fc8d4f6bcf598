#include "base/awake_clock.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

// No process is told of SIGSTOP or of a frozen machine, so a stop is known by the ticks it misses.
enum { TICK_MILLISECONDS = 50 };
static const double LONGEST_TICK_SECONDS = 0.2;

struct AwakeClock {
    pthread_t thread;
    int ending; // an event descriptor

    pthread_mutex_t mutex; // guards what follows
    double ticked, stopped;
};

typedef struct {
    double awake, stopped;
} Reading;

static Reading tick(AwakeClock *clock) {
    pthread_mutex_lock(&clock->mutex);
    double now = clock_seconds();
    clock->stopped += MAX(0, now - clock->ticked - LONGEST_TICK_SECONDS);
    clock->ticked = now;
    Reading reading = {now - clock->stopped, clock->stopped};
    pthread_mutex_unlock(&clock->mutex);
    return reading;
}

static void *keep_ticking(void *context) {
    AwakeClock *clock = context;
    while (poll(&(struct pollfd){.fd = clock->ending, .events = POLLIN}, 1, TICK_MILLISECONDS) <= 0)
        tick(clock);
    return NULL;
}

static void release(AwakeClock *clock) {
    close(clock->ending);
    pthread_mutex_destroy(&clock->mutex);
    free(clock);
}

AwakeClock *awake_clock_start(Error *error) {
    int ending = eventfd(0, EFD_CLOEXEC);
    if (ending < 0) {
        error_errno(error, "cannot make an event descriptor");
        return NULL;
    }
    AwakeClock *clock = memory_new(1, sizeof *clock);
    clock->ending = ending;
    clock->ticked = clock_seconds();
    pthread_mutex_init(&clock->mutex, NULL);
    int code = pthread_create(&clock->thread, NULL, keep_ticking, clock);
    if (code == 0)
        return clock;
    error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    release(clock);
    return NULL;
}

void awake_clock_free(AwakeClock *clock) {
    eventfd_write(clock->ending, 1);
    pthread_join(clock->thread, NULL);
    release(clock);
}

double awake_clock_seconds(AwakeClock *clock) {
    return tick(clock).awake;
}

double awake_clock_stopped_seconds(AwakeClock *clock) {
    return tick(clock).stopped;
}
