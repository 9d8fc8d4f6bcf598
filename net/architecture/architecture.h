// What the rest of net/ needs from an architecture in order to store and play it. Its training side
// is a Learner, kept apart so that workers link no BLAS.
#pragma once

#include "engine/alphabeta/evaluator.h"
#include "engine/search/mcts.h"
#include "net/architecture/kind.h"
#include "net/architecture/tensor.h"
#include "net/kernels/kernels.h"

enum { MODEL_BATCH = 16 }; // the most boards that evaluate() gets at once

typedef struct {
    // Fills in all but the data of its tensors, and returns how many there are.
    int (*describe)(NetKind kind, Tensor *tensors);
    // Builds whatever evaluate() needs from the tensors, which outlive it.
    void *(*open)(NetKind kind, const Tensor *tensors);
    void (*close)(void *net);
    void (*evaluate)(const void *net, const Kernels *kernels, const Board *boards, int count,
                     Prediction *predictions);
    // As Evaluator.evaluate; NULL if the net is too slow for alpha-beta.
    float (*assess)(const Evaluator *evaluator, Board board, uint64_t moves, float *logits);
} Architecture;
