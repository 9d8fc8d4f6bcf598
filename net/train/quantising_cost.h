// What a residual net loses by playing in whole numbers. Call blas_prepare() first.
#pragma once

#include "net/model.h"

typedef struct {
    int positions;        // those with a choice of moves
    double changed_moves; // the share in which the policy's best move differs
    double value_error;   // the mean size of the change
} QuantisingCost;

// Compares a model with the floats that it was made from, over games that its policy plays.
QuantisingCost resnet_quantising_cost(const Model *model, const float *weights, int positions);
