// The pattern net's weights as the trainer holds them, and their way to and from whole numbers.
#pragma once

#include "net/architecture.h"
#include "net/pattern/shape.h"

// The array of weights starts with these. The embedding's rows follow.
typedef struct {
    float hidden[HIDDEN][EMBED_WIDTH];
    float head[HEADS][UNITS];
    float hidden_bias[HIDDEN];
    float head_bias[HEADS];
    float padding[8]; // to a whole number of cache lines
} DenseWeights;

enum { DENSE_WEIGHTS = sizeof(DenseWeights) / sizeof(float) };

void floats_initialise(const Layout *layout, float *weights, Random *random);
void floats_quantise(const Layout *layout, const float *weights, const Tensor *tensors);
void floats_dequantise(const Layout *layout, const Tensor *tensors, float *weights);
