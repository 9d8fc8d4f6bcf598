// The kernels for CPUs with AVX-512's VNNI.
#include "net/kernels/arithmetic.h"

#ifdef __x86_64__
#include "net/kernels/avx512.h"

static inline Sums sums_dot(Sums sums, int32_t quad, const int8_t *weights) {
    return (Sums)_mm512_dpbusd_epi32((__m512i)sums, _mm512_set1_epi32(quad),
                                     _mm512_load_si512(weights));
}

static inline Sums sums_dot_pair(Sums sums, int32_t pair, const int16_t *weights) {
    return (Sums)_mm512_dpwssd_epi32((__m512i)sums, _mm512_load_si512(weights),
                                     _mm512_set1_epi32(pair));
}

#include "net/kernels/convolve.h"
#include "net/kernels/dense.h"

const Kernels KERNELS_VNNI = {"avx512-vnni", embed_avx512, dense_simd, dense_chosen_avx2,
                              convolve_simd};
#endif
