// One learner's share of a round: it trains a copy of the state on its own positions, and gives
// the change. The same inputs give the same bytes on any machine.
#pragma once

#include "net/architecture/learner.h"
#include "net/train/round.h"

typedef struct {
    void (*get)(const void *context, size_t index, int symmetry, Example *example);
    const Board *(*board)(const void *context, size_t index);
    const void *context;
    size_t count;
} Positions;

typedef struct {
    Round round;
    Reader snapshot; // of the size that snapshot_shape() gives
    Positions positions;
    uint64_t examples; // to train on
    uint64_t seed;
    const atomic_bool *stop; // may be NULL
    StepFactors factors;
} Share;

// Writes into the empty `change`, and gives the mean loss. Fails if it is stopped, or if training
// diverges.
bool share_train(const Share *share, Buffer *change, Loss *loss, Error *error);

// The most bytes that share_train() takes with so many positions.
size_t share_memory(const Round *round, size_t positions);
