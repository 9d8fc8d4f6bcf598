// Plays again what caught workers played in a run's recorded iterations, oldest first. At the first
// wrong self-play or promotion, the run is rewound, so that it learns again from there. Every step
// is in the ledger, and a stop at any moment only repeats the latest.
#pragma once

#include "farm/learn/training.h"

typedef struct {
    TrainingSetup training;         // no Training may be open on the run meanwhile
    Farm *farm;                     // with no job of the run in it
    int *iteration;                 // receives the one under review, for progress lines
    void (*revised)(void *context); // recorded iterations or evaluations have changed
    void *context;
} ReviewSetup;

// Returns once no iteration is in doubt.
bool review_run(const ReviewSetup *setup, Error *error);
