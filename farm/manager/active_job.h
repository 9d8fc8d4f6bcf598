// One job in the farm: its schedule, and its results on their way into the ledger. The submitting
// thread makes it, the manager's thread has it until it is over, and the waiting thread ends it.
#pragma once

#include "farm/ledger/caught.h"
#include "farm/manager/farm_setup.h"
#include "farm/manager/referee.h"
#include "farm/manager/roster.h"
#include "farm/schedule/sum_tree.h"

typedef struct ActiveJob ActiveJob;

struct ActiveJob {
    const FarmSetup *setup;
    Ledger *ledger;      // of its results; a claim's author is numbered as in the setup's
    JobPlan plan;        // with copies of what it points to
    Buffer spec;         // holds the plan's
    int64_t id;          // in the ledger
    int64_t original_id; // or 0
    uint64_t tag;        // in messages
    Schedule *schedule;
    size_t catches; // how many of the farm's catches the schedule allows for

    uint64_t *summaries; // by index, if the plan counts them
    uint32_t counted;

    Audits audits;
    Referee *referee;      // while the manager has the job
    uint32_t suspect_end;  // all results before it by a worker that was once caught are audited
    uint32_t first_audits; // of workers that are new to its long tasks
    double incomplete;     // when it last lacked a result

    SumTree sums;

    Buffer batch; // results not yet committed: each a StoredResult, then its bytes
    double committed, seconds;
    bool started;         // a task has been assigned
    Error refusal;        // the latest worker's reason to decline the job
    double unrefused;     // when a worker that had not declined it was last there
    bool was_declined;    // by all, which is its failure
    Error error;          // the first failure, or of kind ERROR_NONE
    WorkerReport *report; // of each worker's part, once it is over
    size_t report_count;

    // By worker.
    uint64_t *recorded;
    bool *announced;
    struct WorkerNumbers {
        int64_t in_farm, in_ledger;
    } * numbers;
    size_t worker_count;

    uint32_t stored;       // tasks found in the ledger at first
    _Atomic uint32_t done; // committed tasks
    atomic_bool cancelled;
    ActiveJob *next; // under the farm's mutex, as is `over`
    bool over;
};

// These keep any failure in the job.
ActiveJob *active_job_new(const FarmSetup *setup, Ledger *ledger, const JobPlan *plan);
void active_job_free(ActiveJob *job);

// Makes a new schedule from the ledger. A kill may have cut audits short, so each worker's first
// stored result is audited, as is every suspect one.
void active_job_load(ActiveJob *job);

void active_job_fail(ActiveJob *job, const Error *error);
bool active_job_failed(const ActiveJob *job);
bool active_job_may_go_on(const ActiveJob *job, Error *error); // fails once it is told to stop

void active_job_add_worker(ActiveJob *job, int worker); // makes room in the arrays by worker

// Fails unless the job could have given the result.
bool active_job_check(const ActiveJob *job, const StoredResult *result, uint64_t *summary,
                      Error *error);

// For a task's first result, once the schedule has it as done.
void active_job_store(ActiveJob *job, int worker, StoredResult result, uint64_t summary);
void active_job_commit(ActiveJob *job);

// Has the referee rule on a claim.
void active_job_refer(ActiveJob *job, Claim claim);

// Refers both the result that is stored under a job's id and a later one, if they differ.
void active_job_compare(ActiveJob *job, int64_t id, Claim later);

// Has a caught worker's tasks run again, and returns how many there were. Call
// active_job_find_suspects() once the ledger knows of the catch.
uint32_t active_job_reopen(ActiveJob *job, int64_t worker);
void active_job_find_suspects(ActiveJob *job);

// For when tasks have been set back to not done.
void active_job_recount(ActiveJob *job);

bool active_job_outcome(const ActiveJob *job, JobOutcome *outcome, Error *error);
