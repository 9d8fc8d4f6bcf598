// The kernels for CPUs with AVX-512 but no VNNI.
#include "net/kernels/arithmetic.h"

#ifdef __x86_64__
#include "net/kernels/avx512.h"

static inline Sums sums_dot(Sums sums, int32_t quad, const int8_t *weights) {
    __m512i pairs = _mm512_maddubs_epi16(_mm512_set1_epi32(quad), _mm512_load_si512(weights));
    return sums + (Sums)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
}

static inline Sums sums_dot_pair(Sums sums, int32_t pair, const int16_t *weights) {
    __m512i factors = _mm512_load_si512(weights);
    return sums + (Sums)_mm512_madd_epi16(_mm512_set1_epi32(pair), factors);
}

#include "net/kernels/convolve.h"
#include "net/kernels/dense.h"

const Kernels KERNELS_AVX512 = {"avx512", embed_avx512, dense_simd, dense_chosen_avx2,
                                convolve_simd};
#endif
