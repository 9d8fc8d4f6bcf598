// The residual net's way from floats to the tensors that play, and back. Call blas_prepare() first.
#pragma once

#include "net/architecture/architecture.h"

void resnet_quantise(NetKind kind, const float *weights, const Tensor *tensors);
void resnet_dequantise(NetKind kind, const Tensor *tensors, float *weights);
