// Who waits for whom in a run, and what would even it out.
#pragma once

#include "farm/runs/run.h"

typedef struct {
    double workers_wait, trainer_waits; // shares of the time, from 0 to 1; NaN with no iteration
    char advice[256];
} Utilisation;

// Over the latest few iterations. `remote` says whether any worker has cores of its own.
Utilisation utilisation_of(const Iteration *iterations, size_t count, const TrainSettings *settings,
                           bool remote);
