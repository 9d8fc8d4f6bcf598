// Hands an iteration's training to a user's program, as COMMAND SAMPLES WEIGHTS_IN WEIGHTS_OUT.
// docs/nets.md has the contract.
#pragma once

#include "farm/learn/training_setup.h"
#include "net/train/trainer.h"

// What one iteration trains on.
typedef struct {
    int iteration;
    Batch samples; // all of them, in the order of the steps
    int batch;
    double rate;
} TrainingData;

// Replaces the trainer's weights with the program's, and gives the mean losses that it noted.
bool outside_trainer_run(const TrainingSetup *setup, const TrainingData *data, Trainer *trainer,
                         Loss *loss, Error *error);

// Whether the run's latest net came from such a program.
bool outside_trainer_was_used(const Run *run);
