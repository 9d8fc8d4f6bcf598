// A net as the alpha-beta search sees it.
#pragma once

#include "engine/bitboard.h"

typedef struct Evaluator Evaluator;

struct Evaluator {
    // Returns the mover's value before tanh, and writes a logit for each of `moves`, the legal
    // ones, in order of square. Several threads may call it at once.
    float (*evaluate)(const Evaluator *evaluator, Board board, uint64_t moves, float *logits);
    const void *net, *kernels;
    int size; // of the board
};
