// The kernels for CPUs with AVX2.
#include "net/kernels/arithmetic.h"

#ifdef __x86_64__
#include <immintrin.h>

// With the intrinsics' own type, whose lanes are 64 bits, gcc copies each sum after each addition.
typedef int32_t Sums __attribute__((vector_size(32)));
typedef int16_t RowSums __attribute__((vector_size(32)));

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

// Even and odd channels are summed apart, which widens them with no shuffle.
static void embed_avx2(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    enum { PAIRS = EMBED_BLOCKS / 2 };
    RowSums even[PAIRS] = {{0}}, odd[PAIRS] = {{0}};
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        const uint8_t *order = EMBED_ORDER[features[i] % 8];
        UNROLL(4)
        for (size_t pair = 0; pair < PAIRS; pair++) {
            __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(row + order[2 * pair + 1]),
                                                (const __m128i *)(row + order[2 * pair]));
            even[pair] += (RowSums)_mm256_maddubs_epi16(_mm256_set1_epi16(1), bytes);
            odd[pair] += (RowSums)_mm256_srai_epi16(bytes, 8);
        }
    }
    UNROLL(4)
    for (int pair = 0; pair < PAIRS; pair++)
        _mm256_storeu_si256((__m256i *)out + pair,
                            square((__m256i)even[pair]) |
                                _mm256_slli_epi16(square((__m256i)odd[pair]), 8));
}

void dense_chosen_avx2(const Dense *layer, const uint8_t *input, const uint8_t *chosen, int count,
                       int32_t *sums) {
    for (int first = 0; first < count; first += 4) {
        const uint8_t *four = chosen + first;
        Sums parts[4] = {{0}};
        for (int in = 0; in < layer->inputs; in += 32) {
            __m256i units = _mm256_loadu_si256((const __m256i *)(input + in));
            UNROLL(4)
            for (int i = 0; i < 4; i++) {
                const int8_t *weights = layer->weights + four[i] * layer->inputs + in;
                __m256i pairs =
                    _mm256_maddubs_epi16(units, _mm256_loadu_si256((const __m256i *)weights));
                parts[i] += (Sums)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            }
        }
        __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32((__m256i)parts[0], (__m256i)parts[1]),
                                           _mm256_hadd_epi32((__m256i)parts[2], (__m256i)parts[3]));
        const int32_t *biases = layer->biases;
        __m128i all = _mm_add_epi32(
            _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)),
            _mm_setr_epi32(biases[four[0]], biases[four[1]], biases[four[2]], biases[four[3]]));
        _mm_storeu_si128((__m128i *)(sums + first), all);
    }
}

const Kernels KERNELS_AVX2 = {"avx2", embed_avx2, dense_simd, dense_chosen_avx2, convolve_simd};
#endif
