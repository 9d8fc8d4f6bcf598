// The heavy parts of a training step. They are written once, in backprop.h and row_update.h, and
// compiled for each instruction set. All give the same bits.
#pragma once

#include "net/architecture/batch.h"
#include "net/pattern/floats.h"

// A part of a batch. Since the parts do not depend on the number of threads, neither does any sum.
enum { CHUNK = 128 };

typedef struct {
    _Alignas(64) float units[CHUNK][UNITS];
    float slopes[CHUNK][UNITS]; // the loss by each unit's input; the first EMBED_WIDTH go to rows
    float sums[CHUNK][EMBED_WIDTH]; // of the rows, clipped
    DenseWeights gradient;
    Example examples[CHUNK];
    Feature features[CHUNK][MAX_FEATURES];
    int feature_counts[CHUNK];
    int count;
    float value_weight;
    Loss loss;
} Chunk;

// One use of a row by an example.
typedef struct {
    int32_t earlier; // the row's previous use, counting from 1; 0 if there is none
    uint16_t example;
    uint8_t symmetry;
} Use;

// For one RowGroup. Its own cache line, since another thread has the next.
typedef struct {
    _Alignas(64) Use *uses;
    size_t capacity;
    int32_t *last_use; // by row within the group; all 0 between steps
    int32_t *used_rows;
} Uses;

typedef struct {
    const RowGroup *group;
    Chunk *const *chunks;
    int examples;
    float *rows, *moments; // the group's
    float *gradient;       // if not NULL, it takes the rows' gradient, and they stay as they are
    float rate;
} RowUpdate;

typedef struct {
    // Takes the chunk's examples, features, count and value_weight, and fills in the rest.
    void (*backprop)(Chunk *chunk, const Layout *layout, const float *weights);
    // Steps each row of the group that the chunks use.
    void (*update_rows)(const RowUpdate *update, Uses *uses);
} Passes;

extern const Passes PASSES_PORTABLE, PASSES_AVX2, PASSES_AVX512;
