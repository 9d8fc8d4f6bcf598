// The transforms of net/kernels/winograd.h in floats, each with its transpose for the backward
// pass. Activations are [boards][side][side][channels], points [tiles][POINTS][channels], weights
// [TAPS][inputs][outputs], and their points [POINTS][inputs][outputs].
#pragma once

#include "net/kernels/winograd.h"

typedef struct {
    int tiles, side, channels;
} Tiling;

void tiles_spread(Tiling tiling, const float *activations, float *points);
// Adds to `slopes`.
void tiles_spread_back(Tiling tiling, const float *points, float *slopes);

// activations = relu(the gathered points + biases + skip). `skip` may be NULL.
void tiles_gather(Tiling tiling, const float *points, const float *biases, const float *skip,
                  float *activations);
void tiles_gather_back(Tiling tiling, const float *slopes, float *points);

// Divides by WINOGRAD_GAIN too.
void tiles_spread_weights(int channels, const float *weights, float *points);
// Adds to `gradient`.
void tiles_spread_weights_back(int channels, const float *points, float *gradient);
