// What training needs from its caller, with the built-in trainer or an outside one.
#pragma once

#include "farm/manager/farm.h"
#include "farm/runs/run.h"

typedef struct {
    Run *run;
    int threads;
    Log log;
    Progress progress; // counts training steps
    const atomic_bool *stop;
    const char *command; // of an outside trainer; NULL for the built-in one
    AwakeClock *clock;
    Farm *farm; // for learners; with NULL they run on the trainer's threads
} TrainingSetup;
