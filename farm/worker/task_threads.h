// A worker's threads, and the queues of tasks that they share. A thread takes its tasks from the
// first job, by priority and then by tag, that is ready and has any.
// One thread, the worker's own, makes all of these calls.
#pragma once

#include "farm/worker/worker_job.h"

typedef struct TaskThreads TaskThreads;

// `waker` is woken when results or an error should be collected without delay. `scratch` is
// borrowed: see TaskSetup.
TaskThreads *task_threads_start(int count, const Kernels *kernels, const char *scratch, int waker,
                                Error *error);
void task_threads_stop(TaskThreads *threads); // drops the jobs that are left

// Takes over the job's reference. Dropping it also drops its tasks and results.
void task_threads_add(TaskThreads *threads, WorkerJob *job);
void task_threads_drop(TaskThreads *threads, WorkerJob *job);

// The jobs in order; NULL after the last.
WorkerJob *task_threads_job(const TaskThreads *threads, size_t place);

// Lets the threads begin a job, whose blobs must all be there.
void task_threads_begin(TaskThreads *threads, WorkerJob *job);

void task_threads_queue(TaskThreads *threads, WorkerJob *job, Assign assign);

// Queues the task whose input is `arriving`, and returns how many such the job has waiting.
size_t task_threads_queue_arrived(TaskThreads *threads, WorkerJob *job, uint32_t index);
size_t task_threads_queued(const TaskThreads *threads); // tasks that no thread has taken yet

// Whether any tasks are queued or running. Call it before each round of collecting.
bool task_threads_are_busy(TaskThreads *threads);
TaskOutput task_threads_collect(TaskThreads *threads, WorkerJob *job);

uint64_t task_threads_progress(const TaskThreads *threads);
