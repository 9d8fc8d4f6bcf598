// The trainer's side of a round: the state that goes to the learners, and the step that their
// changes make.
#pragma once

#include "net/architecture/learner.h"
#include "net/train/round.h"

// Writes the snapshot_shape().size bytes that learners start from.
void merge_snapshot(const Parameters *parameters, ThreadPool *pool, uint8_t *snapshot);

typedef struct {
    Round round;
    uint64_t positions;    // of all the learners
    float maturity;        // rises from 0, for an untrained net, to 1
    const Reader *changes; // checked, and together those of all the learners
    size_t count;
} Merge;

// `velocity` has a float for each weight, and starts at zero.
void merge_step(const Merge *merge, ThreadPool *pool, Parameters *parameters, float *velocity);
