// An iteration's training, shared out among learners on the farm.
#pragma once

#include "farm/learn/training_setup.h"
#include "net/train/trainer.h"

typedef struct {
    uint64_t positions; // in the iteration's games
    Loss loss;          // the mean
    double seconds;
    double farm_seconds; // the part of them in which the farm's learners were at work
} Learned;

// The state from which the next learners start.
Blob *learners_snapshot(Trainer *trainer);

// Trains on an iteration's games, which must be in the ledger. For one that the run has recorded,
// the result never rests on a worker's word alone. After a failure the trainer is as it was.
bool learners_train(const TrainingSetup *setup, int iteration, Trainer *trainer, Blob *snapshot,
                    Learned *learned, Error *error);
