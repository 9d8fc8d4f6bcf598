// Hands an iteration's training to a user's program, as COMMAND SAMPLES WEIGHTS_IN WEIGHTS_OUT.
// docs/nets.md has the contract.
#pragma once

#include "farm/learn/training.h"

// What one iteration trains on.
typedef struct {
    int iteration;
    Batch samples; // all of them, in the order of the steps
    double rate;
} Lesson;

// Replaces the trainer's weights with the program's, and gives the mean losses that it noted.
bool outside_trainer_run(const TrainingSetup *setup, const Lesson *lesson, Trainer *trainer,
                         Loss *loss, Error *error);

// Where the program's weights after an iteration are, with its optimiser's state.
Path outside_trainer_file(const Run *run, int iteration);

// Whether the run's latest net came from such a program.
bool outside_trainer_was_used(const Run *run);
