#include "cloud/timer_thread.h"

#include <errno.h>

#include "base/clock.h"

static void *run(void *context) {
    TimerThread *timer = context;
    while (pause_unless_stopped(timer->seconds, &timer->stop))
        timer->tick(timer->context, &timer->stop);
    return NULL;
}

bool timer_thread_start(TimerThread *timer, Error *error) {
    errno = pthread_create(&timer->thread, NULL, run, timer);
    timer->started = errno == 0;
    return timer->started || error_errno(error, "cannot start a thread");
}

void timer_thread_stop(TimerThread *timer) {
    timer->stop = true;
    if (timer->started)
        pthread_join(timer->thread, NULL);
    timer->started = false;
}
