// Trains several runs at once on one farm, each on a thread and a ledger of its own.
#pragma once

#include "cli/runs/new_run.h"
#include "cli/workers/workers.h"

typedef struct {
    const Call *call;
    Workers *workers;
    const Path *folders; // of runs that have begun, in the order in which to take them
    size_t count;
    int at_once;
    TrainerOptions trainer; // with the threads of each
} SideBySide;

// Goes on until each run has reached its limit or diverged. After any other failure no further run
// is taken up.
bool side_by_side_train(const SideBySide *setup, Error *error);
