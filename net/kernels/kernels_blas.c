// The OpenBLAS kernels, and the choice among all kernels. A program that needs only
// kernels_builtin() does not link this file, and so needs no OpenBLAS.
#include <string.h>

#include "base/memory.h"
#include "net/kernels/arithmetic.h"
#include "net/kernels/blas.h"
#include "net/kernels/kernels.h"

enum { ROWS = 8 };

// Exact, since every partial sum is a whole number below 2^24. Biases are added as integers.
static void dense_blas(const Dense *layer, const uint8_t *inputs, size_t stride, int count,
                       int32_t *sums) {
    float wide[ROWS * MAX_DENSE_INPUTS];
    float products[ROWS * MAX_DENSE_OUTPUTS];
    for (; count > 0; count -= ROWS) {
        int rows = MIN(count, ROWS);
        for (int row = 0; row < rows; row++, inputs += stride)
            for (int in = 0; in < layer->inputs; in++)
                wide[row * layer->inputs + in] = inputs[in];
        blas_multiply(rows, layer->outputs, layer->inputs, (Matrix){wide, layer->inputs, false},
                      (Matrix){layer->floats, layer->inputs, true}, 0, products, layer->outputs);
        for (int row = 0; row < rows; row++)
            for (int out = 0; out < layer->outputs; out++)
                *sums++ = layer->biases[out] + (int32_t)products[row * layer->outputs + out];
    }
}

// One product for each tap, which keeps it exact too. The taps are added as integers.
static void convolve_blas(const Convolution *layer, const int16_t *levels, int count,
                          int32_t *sums) {
    _Static_assert(MAX_LEVEL * MAX_WEIGHT * MAX_CHANNELS < 1 << 24, "a tap's sums are exact");
    int width = layer->channels, cells = count * layer->side * layer->side;
    float *inputs = memory_new(2 * (size_t)cells * (size_t)width, sizeof(float));
    float *products = inputs + cells * width;
    memset(sums, 0, (size_t)cells * (size_t)width * sizeof *sums);
    for (int tap = 0; tap < TAPS; tap++) {
        for (int cell = 0; cell < cells; cell++) {
            int source = convolution_source(layer->side, cell, tap);
            for (int in = 0; in < width; in++)
                inputs[cell * width + in] = source < 0 ? 0 : levels[source * width + in];
        }
        const float *weights = layer->floats + tap * width * width;
        blas_multiply(cells, width, width, matrix_plain(inputs, width),
                      matrix_plain(weights, width), 0, products, width);
        for (int i = 0; i < cells * width; i++)
            sums[i] += (int32_t)products[i];
    }
    free(inputs);
}

static const Kernels KERNELS_OPENBLAS = {"blas", embed_plain, dense_blas, dense_chosen_plain,
                                         convolve_blas};

const Kernels *kernels_choose(KernelChoice choice, Error *error) {
    const Kernels *builtin = kernels_builtin();
    if (choice == KERNELS_REFERENCE)
        return &KERNELS_PLAIN;
    if (choice != KERNELS_BLAS && builtin != &KERNELS_PLAIN)
        return builtin;
    if (choice == KERNELS_SIMD) {
        error_set(error, ERROR_INPUT,
                  "this CPU has neither AVX2 nor NEON, or their kernels failed their check; use "
                  "--evaluator auto");
        return NULL;
    }
    return blas_prepare(error) ? &KERNELS_OPENBLAS : NULL;
}
