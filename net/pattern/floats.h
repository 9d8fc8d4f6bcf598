// The pattern net's weights as the trainer holds them, and their way to and from whole numbers.
#pragma once

#include "net/architecture/architecture.h"
#include "net/pattern/shape.h"

// The array of weights starts with these. The embedding's rows follow.
typedef struct {
    float hidden[HIDDEN][EMBED_WIDTH];
    float head[HEADS][UNITS];
    float hidden_bias[HIDDEN];
    float head_bias[HEADS];
} DenseWeights;

enum { DENSE_WEIGHTS = sizeof(DenseWeights) / sizeof(float) };

_Static_assert(sizeof(DenseWeights) % 64 == 0, "the rows start on a cache line");

// A row is seen by few examples of a batch, so rows use RMSProp with one moment for the whole row,
// which changes only when the row does. The floor keeps rare rows from taking full steps on noise.
static const float ROW_DECAY = 0.99F;
static const float ROW_FLOOR = 1e-3F;
static const float ROW_LIMIT = (float)MAX_WEIGHT / EMBED_ONE;

static const float HIDDEN_LIMIT = (float)MAX_WEIGHT / HIDDEN_ONE;

void floats_initialise(const Layout *layout, float *weights, Random *random);
void floats_quantise(const Layout *layout, const float *weights, const Tensor *tensors);
void floats_dequantise(const Layout *layout, const Tensor *tensors, float *weights);
