// Runs tasks of a pure job on a thread of the manager's, which has the last word on a claim.
#pragma once

#include "farm/manager/job_plan.h"
#include "farm/schedule/audits.h"

typedef struct Referee Referee;

typedef struct {
    Claim claim;
    bool holds;
    Error failure; // of kind ERROR_NONE, unless the task could not be run
} Ruling;

// `plan` is borrowed. `waker` is woken after each ruling. The thread starts with the first claim.
Referee *referee_new(const JobPlan *plan, const Kernels *kernels, int waker);
void referee_free(Referee *referee);

// A claim by this author only has the task run, so that the ruling on a later one is quick.
enum { NO_AUTHOR = -1 };

bool referee_submit(Referee *referee, Claim claim, Error *error);
bool referee_take_ruling(Referee *referee, Ruling *ruling);

// Drops the claims of a worker that has been caught, and the rulings on them.
void referee_drop(Referee *referee, int64_t author);

// Whether it has claims whose rulings have not been taken.
bool referee_is_busy(Referee *referee);
