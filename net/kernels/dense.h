// A dense layer for any instruction set. The file that includes this first defines:
//
//     Sums                            a register of LANES 32-bit sums
//     sums_load, sums_store           at any address
//     sums_dot(sums, quad, weights)   adds to each lane the four inputs times its four weights
//     TILE_INPUTS                     how many inputs to take at a time
#pragma once

#include <string.h>

#include "base/cpu.h"
#include "net/kernels/arithmetic.h"

enum { TILE_REGISTERS = 5 };

typedef struct {
    const Dense *layer;
    const uint8_t *inputs;
    size_t stride;
    int32_t *out;
} DenseCall;

// `count` inputs by `registers` registers of outputs from `first`. Both are constants wherever this
// is inlined, so that the sums stay in registers.
static inline __attribute__((always_inline)) void dense_tile(DenseCall call, int count, int first,
                                                             int registers) {
    const Dense *layer = call.layer;
    Sums sums[TILE_INPUTS * TILE_REGISTERS];
    UNROLL(32)
    for (int i = 0; i < count * registers; i++)
        sums[i] = sums_load(layer->biases + first + i % registers * LANES);
    const int8_t *weights = layer->quads + 4 * first;
    for (int in = 0; in < layer->inputs; in += 4, weights += 4 * layer->outputs) {
        UNROLL(32)
        for (int i = 0; i < count * registers; i++) {
            int32_t quad;
            memcpy(&quad, call.inputs + (size_t)(i / registers) * call.stride + in, sizeof quad);
            sums[i] = sums_dot(sums[i], quad, weights + i % registers * 4 * LANES);
        }
    }
    UNROLL(32)
    for (int i = 0; i < count * registers; i++)
        sums_store(call.out + i / registers * layer->outputs + first + i % registers * LANES,
                   sums[i]);
}

static inline __attribute__((always_inline)) void dense_rows(DenseCall call, int count) {
    int outputs = call.layer->outputs;
    int first = 0;
    if (outputs % (TILE_REGISTERS * LANES) == 0)
        for (; first < outputs; first += TILE_REGISTERS * LANES)
            dense_tile(call, count, first, TILE_REGISTERS);
    for (; first + 4 * LANES <= outputs; first += 4 * LANES)
        dense_tile(call, count, first, 4);
    for (; first + 2 * LANES <= outputs; first += 2 * LANES)
        dense_tile(call, count, first, 2);
    if (first < outputs)
        dense_tile(call, count, first, 1);
}

static void dense_simd(const Dense *layer, const uint8_t *inputs, size_t stride, int count,
                       int32_t *sums) {
    for (int i = 0; i < count;) {
        int32_t *out = sums + i * layer->outputs;
        DenseCall call = {layer, inputs + (size_t)i * stride, stride, out};
        if (count - i >= TILE_INPUTS) {
            dense_rows(call, TILE_INPUTS);
            i += TILE_INPUTS;
        } else {
            dense_rows(call, 1);
            i++;
        }
    }
}
