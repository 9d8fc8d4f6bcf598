// The manager: it hands the tasks of jobs to workers and records each exactly once. It has its own
// thread, so workers stay served while the caller trains. farm/games/ makes jobs of games.
#pragma once

#include "base/awake_clock.h"
#include "farm/manager/farm_setup.h"
#include "farm/manager/job_plan.h"
#include "farm/manager/roster.h"

typedef struct Farm Farm;
typedef struct ActiveJob ActiveJob;

// Called on the waiting thread about ten times a second.
typedef struct {
    void (*update)(void *context, uint32_t done, uint32_t total);
    void *context;
} Progress;

Farm *farm_open(const FarmSetup *setup, Error *error);

// Ends the workers, unless it is a branch. Every job must have been released. Accepts NULL.
void farm_close(Farm *farm);

// The same farm, but jobs that are submitted to it go to another ledger, which is borrowed. That
// ledger learns of every caught worker, also of those before. Close it before the farm.
Farm *farm_branch(Farm *farm, Ledger *ledger, Error *error);

// A worker in this process, named "threads:N".
bool farm_add_threads(Farm *farm, int threads, Error *error);

// Queues a job. Workers that the jobs before it leave idle begin it. The name and the spec are
// copied and the blobs are retained. Errors surface in farm_wait().
ActiveJob *farm_submit(Farm *farm, const JobPlan *plan);

// Waits until all of the job's results are in the ledger, and none is by a worker that was caught.
// The outcome has its seconds even after a failure.
bool farm_wait(Farm *farm, ActiveJob *job, Progress progress, JobOutcome *outcome, Error *error);

// Tells a job to end soon, unless it has. Its recorded results stay, and farm_wait() fails.
void farm_cancel(Farm *farm, ActiveJob *job);

// From now on, every job that is not complete fails with this cause, which must outlast the farm.
// Any thread may call it.
void farm_halt(Farm *farm, const Error *cause);

// Cancels the job, waits until it has ended, and frees it.
void farm_release(Farm *farm, ActiveJob *job);

// Has workers fetch a blob that a fleeting job will soon need: all of them, or only those that have
// had a long task since the last such call. It stays on offer until the next of its sort.
// A branch sends none: the workers have the jobs of other branches to do meanwhile.
void farm_send_ahead(Farm *farm, Blob *blob, bool for_long_tasks);

// How many of its tasks were in the ledger when the job was submitted.
uint32_t farm_job_stored(const ActiveJob *job);

// After farm_wait(): each worker's part in the job, unless its tasks are long. Borrowed from it.
const WorkerReport *farm_job_workers(const ActiveJob *job, size_t *count);

// After farm_wait(), for a kind with an addition: checked sums that together cover each task once.
// Borrowed from the job. Their hashes need not be those of their bytes.
Blob *const *farm_job_sums(const ActiveJob *job, size_t *count);

// How many workers have been caught with a wrong result since farm_open(). When it grows, jobs that
// were waited for may have lost results, and should be submitted again.
size_t farm_caught(Farm *farm);

// The clock of the farm's timeouts. Borrowed.
AwakeClock *farm_clock(Farm *farm);

// Whether a job is waiting with no worker, and for how long jobs have done so since farm_open().
bool farm_lacks_workers(Farm *farm);
double farm_seconds_without_workers(Farm *farm);

// A snapshot, released with free().
WorkerReport *farm_workers(Farm *farm, size_t *count);
