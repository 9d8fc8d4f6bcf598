// A job as a worker holds it. It lives on after a cancel until the last thread has let go of it.
#pragma once

#include "farm/blobs/blob_list.h"
#include "farm/protocol/protocol.h"
#include "farm/tasks/task_kind.h"
#include "farm/worker/addends.h"

// What has come of a job's tasks. Starts as {0}.
typedef struct {
    Buffer results; // result_put() for each small one
    size_t count;   // of those
    struct LargeResult {
        TaskResult result;
        Blob *blob;
    } * large;
    size_t large_count, large_capacity;
    Buffer failures; // a whole message for each failed task, and for the job if it has failed
    Addends addends;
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
    size_t most_threads; // see JobNotice
    int width;           // see TaskKind
    bool is_fleeting;

    // These are the worker's own thread's.
    Buffer arriving; // a large input
    Addends addends;
    BlobList sums; // kept for other hosts

    // The rest is under the mutex of the threads.
    bool begun;
    Buffer queue; // from `front` on, each task's index and then its input as a part
    size_t front, queued, running;
    struct LargeInput {
        uint32_t index;
        Buffer bytes;
    } * inputs; // of queued tasks that are not in `queue`
    size_t input_count, input_capacity;
    size_t threads, coming; // that have it as their job, and those yet to ask for a task
    TaskOutput output;
} WorkerJob;

// It has one reference.
WorkerJob *worker_job_new(uint64_t tag, const TaskKind *kind, const JobNotice *notice);
void worker_job_release(WorkerJob *job); // accepts NULL

void worker_job_queue(WorkerJob *job, Assign assign);
void worker_job_queue_arrived(WorkerJob *job, uint32_t index); // with `arriving` as its input

// Takes the first queued task. `input` is replaced.
void worker_job_take(WorkerJob *job, uint32_t *index, Buffer *input);
