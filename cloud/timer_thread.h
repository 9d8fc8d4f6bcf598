// A thread that calls a function at intervals.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

// The caller sets the first three fields and zeroes the rest.
typedef struct {
    void (*tick)(void *context, const atomic_bool *stop);
    void *context;
    double seconds; // before each call
    atomic_bool stop;
    bool started;
    pthread_t thread;
} TimerThread;

bool timer_thread_start(TimerThread *timer, Error *error);
void timer_thread_stop(TimerThread *timer); // waits for the thread, if there is one
