#include "net/kernels/blas.h"

#include <cblas.h>
#include <string.h>

bool blas_prepare(Error *error) {
    if (strstr(openblas_get_config(), "SINGLE_THREADED"))
        return error_set(error, ERROR_SYSTEM,
                         "this OpenBLAS is the serial build, which gives wrong results when "
                         "threads share it; install libopenblas0-pthread");
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
    return true;
}

const char *blas_kernel_name(void) {
    return openblas_get_corename();
}

void blas_multiply(int rows, int columns, int inner, Matrix a, Matrix b, float keep, float *out,
                   int out_stride) {
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, rows, columns, inner, 1, a.data, a.stride,
                b.data, b.stride, keep, out, out_stride);
}
