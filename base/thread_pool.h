// A fixed set of threads that share out numbered tasks. The caller is one of them.
#pragma once

#include "base/error.h"

typedef struct ThreadPool ThreadPool;

ThreadPool *thread_pool_new(int threads, Error *error);
void thread_pool_free(ThreadPool *pool);

// Runs task(context, 0) to task(context, count - 1), in any order, and returns when all are done.
void thread_pool_run(ThreadPool *pool, int count, void (*task)(void *context, int index),
                     void *context);
