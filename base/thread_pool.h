// A fixed set of threads that share out numbered tasks. The caller is one of them.
#pragma once

#include "base/error.h"

typedef struct ThreadPool ThreadPool;

ThreadPool *thread_pool_new(int threads, Error *error);
void thread_pool_free(ThreadPool *pool);

// Runs task(context, 0) to task(context, count - 1), in any order, and returns when all are done.
void thread_pool_run(ThreadPool *pool, int count, void (*task)(void *context, int index),
                     void *context);

// The thread that runs the pool may time all that it and the others do from the first call to the
// second. Each counts its CPU time, but no more than it has spent outside the pool's waits.
void thread_pool_start_timing(ThreadPool *pool);
double thread_pool_cpu_seconds(const ThreadPool *pool);
