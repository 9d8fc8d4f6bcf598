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

void floats_initialise(const Layout *layout, float *weights, Random *random);
void floats_quantise(const Layout *layout, const float *weights, const Tensor *tensors);
void floats_dequantise(const Layout *layout, const Tensor *tensors, float *weights);
