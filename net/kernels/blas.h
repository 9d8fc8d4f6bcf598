// OpenBLAS, made safe to call from our own threads.
#pragma once

#include "base/error.h"

// Call before blas_multiply(). It refuses a build of OpenBLAS that is not thread-safe.
bool blas_prepare(Error *error);

const char *blas_kernel_name(void);

// A row-major matrix, or its transpose.
typedef struct {
    const float *data;
    int stride;
    bool transposed;
} Matrix;

static inline Matrix matrix_plain(const void *data, int stride) {
    return (Matrix){data, stride, false};
}

static inline Matrix matrix_transposed(const void *data, int stride) {
    return (Matrix){data, stride, true};
}

// out[rows][columns] = keep * out + a[rows][inner] x b[inner][columns]
void blas_multiply(int rows, int columns, int inner, Matrix a, Matrix b, float keep, float *out,
                   int out_stride);
