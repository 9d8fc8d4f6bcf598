// The kernels for CPUs with AVX2.
#include "net/kernels/arithmetic.h"

#ifdef __x86_64__
#include <immintrin.h>

// With the intrinsics' own type, whose lanes are 64 bits, gcc copies each sum after each addition.
typedef int32_t Sums __attribute__((vector_size(32)));

enum { LANES = 8, TILE_INPUTS = 2, HELD_TILES = 4 };

static inline Sums sums_load(const int32_t *values) {
    return (Sums)_mm256_loadu_si256((const __m256i *)values);
}

static inline void sums_store(int32_t *values, Sums sums) {
    _mm256_storeu_si256((__m256i *)values, (__m256i)sums);
}

static inline Sums sums_dot(Sums sums, int32_t quad, const int8_t *weights) {
    __m256i pairs =
        _mm256_maddubs_epi16(_mm256_set1_epi32(quad), _mm256_load_si256((const __m256i *)weights));
    return sums + (Sums)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

static inline Sums sums_dot_pair(Sums sums, int32_t pair, const int16_t *weights) {
    __m256i factors = _mm256_load_si256((const __m256i *)weights);
    return sums + (Sums)_mm256_madd_epi16(_mm256_set1_epi32(pair), factors);
}

#include "net/kernels/convolve.h"
#include "net/kernels/dense.h"

// As activate_square().
static inline __m256i square(__m256i sums) {
    sums = _mm256_max_epi16(sums, _mm256_setzero_si256());
    sums = _mm256_min_epi16(sums, _mm256_set1_epi16(MAX_EMBED_SUM));
    return _mm256_mulhrs_epi16(sums, _mm256_slli_epi16(sums, 15 - SQUARE_SHIFT));
}

static void embed_avx2(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    __m256i sums[EMBED_BLOCKS];
    UNROLL(8)
    for (int block = 0; block < EMBED_BLOCKS; block++)
        sums[block] = _mm256_setzero_si256();
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        const uint8_t *order = EMBED_ORDER[features[i] % 8];
        UNROLL(8)
        for (int block = 0; block < EMBED_BLOCKS; block++)
            sums[block] = _mm256_add_epi16(
                sums[block],
                _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)(row + order[block]))));
    }
    UNROLL(8)
    for (int block = 0; block < EMBED_BLOCKS; block += 2) {
        __m256i bytes = _mm256_packs_epi16(square(sums[block]), square(sums[block + 1]));
        // Packing interleaves the halves of its two operands.
        _mm256_storeu_si256((__m256i *)out + block / 2, _mm256_permute4x64_epi64(bytes, 0xd8));
    }
}

const Kernels KERNELS_AVX2 = {"avx2", embed_avx2, dense_simd, convolve_simd};
#endif
