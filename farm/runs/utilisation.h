// Who waits for whom in a run, and what would keep its farm busy.
#pragma once

#include "farm/manager/farm.h"
#include "farm/runs/run.h"

typedef struct {
    int threads; // of the workers that are ready
    bool remote; // some worker has cores of its own
} FarmSize;

FarmSize farm_size_of(const WorkerReport *workers, size_t count);
FarmSize farm_size(Farm *farm); // just now

typedef struct {
    char text[256];
} Advice;

// Empty unless the farm is larger than the run's next iteration can use.
Advice utilisation_excess(const Run *run, FarmSize farm);

// Empty unless that many threads are more than any run with the usual --sims can use.
Advice utilisation_ceiling(int threads);

typedef struct {
    double workers_wait, trainer_waits; // shares of the time, from 0 to 1; NaN with no iteration
    char advice[256];
} Utilisation;

// Over the latest few iterations, and if it can, those since the settings last changed.
Utilisation utilisation_of(const Run *run, FarmSize farm);
