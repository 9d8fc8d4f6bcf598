// A job as the manager sees it: numbered tasks of one kind. See farm/tasks/task_kind.h.
#pragma once

#include "farm/schedule/schedule.h"
#include "farm/tasks/task_kind.h"

// What only the job's kind knows. The hooks are called on any thread, and all but `check` may be
// NULL. `count` and `restart` never run at the same time as each other.
typedef struct {
    // Appends what a task needs beyond the spec and the blobs: at most the plan's max_input_bytes.
    void (*input)(const void *context, uint32_t index, Buffer *out);

    // Fails unless the task could have given this result; its worker is then caught. The summary
    // is all that `count` needs of it, so that a result is decoded only once.
    bool (*check)(const void *context, uint32_t index, Reader result, uint64_t *summary,
                  Error *error);

    // Gets the summaries in index order, so the order in which results come changes nothing. It
    // ends the job at this task by returning false. After `restart` it gets them from 0 again.
    bool (*count)(void *context, uint32_t index, uint64_t summary);
    void (*restart)(void *context);

    void *context; // borrowed until the job is released
} JobHooks;

typedef struct {
    // Tasks that the ledger has under this name and identity are not run again; those of another
    // identity are dropped. Jobs that are unreleased at one time must have different names.
    // With an addition all are run again, since the ledger keeps no addends.
    const char *name;
    Hash identity;

    // The name of another job, or NULL. If the ledger has it with the same identity, each result is
    // compared with that job's, and whoever was wrong is caught.
    const char *original;

    const TaskKind *kind;
    Reader spec;        // at most MAX_SPEC_BYTES
    Blob *const *blobs; // at most MAX_JOB_BLOBS
    size_t blob_count;
    JobShape shape;
    size_t max_result_bytes; // at most MAX_BLOB_BYTES
    JobHooks hooks;

    // A bit, not all 0, for each part of a worker's code that the tasks use. A worker's first
    // result with a new part is audited, and it audits others only with parts that have passed.
    uint64_t features;

    // A caught worker's results of all jobs stay in the ledger until others replace them, for a
    // caller that compares them: see caught.h. Otherwise they are deleted.
    bool keeps_caught_results;

    // A result that fails its check is a failed attempt, such as a user's program may make, and
    // shows no fault of the worker.
    bool forgives_bad_results;

    // It repeats a job that a caught worker may have had part in, and that the ledger has dropped.
    bool is_replay;

    // Its blobs are soon outdated, so workers do not write them to their disks.
    bool is_fleeting;

    // These are for long tasks, and at most MAX_BLOB_BYTES. Both count towards the memory that a
    // worker must have, so they should be no larger than the job needs.
    size_t max_input_bytes; // 0 for MAX_INPUT_BYTES, which any job may have
    size_t max_sum_bytes;   // for a kind with an addition
} JobPlan;

typedef struct {
    uint32_t tasks; // fewer than were planned if `count` ended the job
    Hash digest;    // over the results in index order
    TaskCost cost;  // summed over them
    double seconds; // awake and with workers; jobs that overlap share their time

    // It has failed because no worker takes it on, as when none has the memory.
    bool was_declined;
} JobOutcome;
