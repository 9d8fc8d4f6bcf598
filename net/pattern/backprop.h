// The forward and backward pass of the pattern net over a fixed-size part of a batch. Since the
// parts do not depend on the number of threads, neither does any sum.
#pragma once

#include "net/pattern/floats.h"
#include "net/trainer.h"

enum { CHUNK = 128 };

typedef struct {
    _Alignas(64) float units[CHUNK][UNITS];
    float slopes[CHUNK][UNITS]; // the loss by each unit's input; the first EMBED_WIDTH go to rows
    float heads[CHUNK][HEADS];  // the outputs, and then the loss by them
    DenseWeights gradient;
    Example examples[CHUNK];
    Feature features[CHUNK][MAX_FEATURES];
    int feature_counts[CHUNK];
    int count;
    Loss loss;
} Chunk;

// Takes chunk->examples and chunk->count, and fills in the rest.
void chunk_backprop(Chunk *chunk, const Layout *layout, const float *weights);

// Eight floats, which the compiler keeps in a register.
typedef float Lanes __attribute__((vector_size(32), aligned(32), may_alias));

enum { BLOCK_LANES = EMBED_BLOCK / 8, ROW_LANES = EMBED_WIDTH / 8 };

static inline void row_prefetch(const float *row) {
    for (int i = 0; i < EMBED_WIDTH; i += 16)
        __builtin_prefetch(row + i, 0, 2);
}
