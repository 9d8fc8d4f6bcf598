// The trainer's side of a round: the state that goes to the learners, and the step that their
// changes make.
#pragma once

#include "net/architecture/learner.h"
#include "net/train/round.h"

// Writes the snapshot_shape().size bytes that learners start from.
void merge_snapshot(const Parameters *parameters, ThreadPool *pool, uint8_t *snapshot);

// Learners all correct the same errors in the dense layers and in common rows, so those move by the
// mean of their changes. Of a rare row each learns something else, so it moves by a share of the
// sum. With a larger share, or with more rows counted as rare, the value swings from round to
// round.
typedef struct {
    float rare_share;
    // A row is half way between the two if so many of a round's positions use it, or this share.
    float common_uses, common_share;
    // Momentum makes up for the steps that the mean loses: it is 1 - learners^-power.
    float momentum_power, most_momentum;
} MergeRule;

typedef struct {
    Round round;
    uint64_t positions;    // of all the learners
    float maturity;        // rises from 0, for an untrained net, to 1
    const Reader *changes; // checked, and together those of all the learners
    size_t count;
    MergeRule rule;
} Merge;

// `velocity` has a float for each weight, and starts at zero.
void merge_step(const Merge *merge, ThreadPool *pool, Parameters *parameters, float *velocity);
