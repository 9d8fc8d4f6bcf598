// The OpenBLAS kernels, and the choice among all kernels. A program that needs only
// kernels_builtin() does not link this file, and so needs no OpenBLAS.
#include "base/memory.h"
#include "net/arithmetic.h"
#include "net/blas.h"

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

static const Kernels KERNELS_OPENBLAS = {"blas", embed_plain, dense_blas};

const Kernels *kernels_choose(KernelChoice choice, Error *error) {
    const Kernels *builtin = kernels_builtin();
    if (choice == KERNELS_REFERENCE)
        return &KERNELS_PLAIN;
    if (choice != KERNELS_BLAS && builtin != &KERNELS_PLAIN)
        return builtin;
    if (choice == KERNELS_SIMD) {
        error_set(error, ERROR_INPUT, "this CPU has no AVX2; use --evaluator auto");
        return NULL;
    }
    return blas_prepare(error) ? &KERNELS_OPENBLAS : NULL;
}
