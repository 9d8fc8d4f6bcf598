#include "net/arithmetic.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

enum { LANES = 8, TILE = 8 }; // sums in a register; registers of sums at a time

static void embed_avx2(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    __m256i sums[EMBED_BLOCKS];
#pragma GCC unroll 8
    for (int block = 0; block < EMBED_BLOCKS; block++)
        sums[block] = _mm256_set1_epi16(1 << (EMBED_SHIFT - 1));
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        const uint8_t *order = EMBED_ORDER[features[i] % 8];
#pragma GCC unroll 8
        for (int block = 0; block < EMBED_BLOCKS; block++)
            sums[block] = _mm256_add_epi16(
                sums[block],
                _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)(row + order[block]))));
    }
#pragma GCC unroll 8
    for (int block = 0; block < EMBED_BLOCKS; block += 2) {
        __m256i bytes = _mm256_packs_epi16(_mm256_srai_epi16(sums[block], EMBED_SHIFT),
                                           _mm256_srai_epi16(sums[block + 1], EMBED_SHIFT));
        bytes = _mm256_max_epi8(bytes, _mm256_setzero_si256());
        // Packing interleaves the halves of its two operands.
        _mm256_storeu_si256((__m256i *)out + block / 2, _mm256_permute4x64_epi64(bytes, 0xd8));
    }
}

// Outputs `first` to `first + LANES * registers`. Inlined, so that the sums stay in registers.
static inline __attribute__((always_inline)) void
dense_tile(const Dense *layer, const uint8_t *inputs, int first, int registers, int32_t *out) {
    __m256i sums[TILE + 1];
#pragma GCC unroll 9
    for (int r = 0; r < registers; r++)
        sums[r] = _mm256_loadu_si256((const __m256i *)(layer->biases + first) + r);
    const __m256i *weights = (const __m256i *)layer->quads + first / LANES;
    for (int in = 0; in < layer->inputs; in += 4, weights += layer->outputs / LANES) {
        int32_t quad;
        memcpy(&quad, inputs + in, sizeof quad);
        __m256i spread = _mm256_set1_epi32(quad);
#pragma GCC unroll 9
        for (int r = 0; r < registers; r++) {
            __m256i pairs = _mm256_maddubs_epi16(spread, _mm256_load_si256(weights + r));
            sums[r] = _mm256_add_epi32(sums[r], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        }
    }
#pragma GCC unroll 9
    for (int r = 0; r < registers; r++)
        _mm256_storeu_si256((__m256i *)(out + first) + r, sums[r]);
}

static void dense_avx2(const Dense *layer, const uint8_t *inputs, size_t stride, int count,
                       int32_t *sums) {
    for (int i = 0; i < count; i++, inputs += stride, sums += layer->outputs) {
        for (int first = 0; first < layer->outputs;) {
            int left = (layer->outputs - first) / LANES;
            if (left == TILE + 1) {
                dense_tile(layer, inputs, first, TILE + 1, sums);
                first += (TILE + 1) * LANES;
            } else if (left >= TILE) {
                dense_tile(layer, inputs, first, TILE, sums);
                first += TILE * LANES;
            } else {
                dense_tile(layer, inputs, first, 1, sums);
                first += LANES;
            }
        }
    }
}

const Kernels KERNELS_AVX2 = {"avx2", embed_avx2, dense_avx2};
#endif
