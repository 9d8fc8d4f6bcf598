// A job as a worker holds it. It lives on after a cancel until the last thread has let go of it.
#pragma once

#include "farm/protocol/protocol.h"
#include "farm/tasks/task_kind.h"

// What has come of a job's tasks. Starts as {0}.
typedef struct {
    Buffer results; // result_put() for each small one
    struct LargeResult {
        TaskResult result;
        Blob *blob;
    } * large;
    size_t large_count, large_capacity;
    Buffer failures; // a whole message for each failed task, and for the job if it has failed
} TaskOutput;

void task_output_free(TaskOutput *output);

typedef struct {
    uint64_t tag;
    int priority;
    const TaskKind *kind;
    Buffer spec;
    size_t blob_count;
    Hash hashes[MAX_JOB_BLOBS];
    Blob *blobs[MAX_JOB_BLOBS]; // NULL until each has come
    atomic_bool stop;
    atomic_int references;

    // The rest is under the mutex of the threads.
    bool begun;
    Buffer queue; // from `front` on, each task's index and then its input as a part
    size_t front, queued, running;
    TaskOutput output;
} WorkerJob;

// It has one reference.
WorkerJob *worker_job_new(uint64_t tag, const TaskKind *kind, const JobNotice *notice);
void worker_job_release(WorkerJob *job); // accepts NULL

void worker_job_queue(WorkerJob *job, Assign assign);

// Takes the first queued task. `input` is replaced.
void worker_job_take(WorkerJob *job, uint32_t *index, Buffer *input);
