// What the AVX-512 kernels with and without VNNI share.
#pragma once

#include <immintrin.h>
#include <string.h>

#include "base/cpu.h"
#include "net/kernels/arithmetic.h"

// With the intrinsics' own type, whose lanes are 64 bits, gcc copies each sum after each addition.
typedef int32_t Sums __attribute__((vector_size(64)));

enum { LANES = 16, TILE_INPUTS = 4, HELD_TILES = 16 };

static inline Sums sums_load(const int32_t *values) {
    return (Sums)_mm512_loadu_si512(values);
}

static inline void sums_store(int32_t *values, Sums sums) {
    _mm512_storeu_si512(values, (__m512i)sums);
}

// Where the eight-byte words of half a sum lie in a row.
static inline __m512i word_order(const uint8_t *order) {
    uint32_t starts;
    memcpy(&starts, order, sizeof starts);
    __m128i bytes = _mm_cvtsi32_si128((int)starts);
    __m512i words = _mm512_srli_epi64(_mm512_cvtepu8_epi64(_mm_unpacklo_epi8(bytes, bytes)), 3);
    return _mm512_add_epi64(words, _mm512_setr_epi64(0, 1, 0, 1, 0, 1, 0, 1));
}

// As activate_square().
static inline __m512i square(__m512i sums) {
    sums = _mm512_max_epi16(sums, _mm512_setzero_si512());
    sums = _mm512_min_epi16(sums, _mm512_set1_epi16(MAX_EMBED_SUM));
    return _mm512_mulhrs_epi16(sums, _mm512_slli_epi16(sums, 15 - SQUARE_SHIFT));
}

// Even and odd channels are summed apart, which widens them with no shuffle.
static void embed_avx512(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    __m512i orders[EMBED_BLOCKS][2];
    UNROLL(16)
    for (int i = 0; i < 2 * EMBED_BLOCKS; i++)
        orders[i / 2][i % 2] = word_order(EMBED_ORDER[i / 2] + i % 2 * EMBED_BLOCKS / 2);
    __m512i even[2] = {{0}};
    __m512i odd[2] = {{0}};
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        __m512i low = _mm512_loadu_si512(row);
        __m512i high = _mm512_loadu_si512(row + EMBED_WIDTH / 2);
        for (int j = 0; j < 2; j++) {
            __m512i bytes = _mm512_permutex2var_epi64(low, orders[features[i] % 8][j], high);
            even[j] = _mm512_add_epi16(even[j], _mm512_maddubs_epi16(_mm512_set1_epi16(1), bytes));
            odd[j] = _mm512_add_epi16(odd[j], _mm512_srai_epi16(bytes, 8));
        }
    }
    for (int j = 0; j < 2; j++) {
        __m512i bytes = square(even[j]) | _mm512_slli_epi16(square(odd[j]), 8);
        _mm512_storeu_si512(out + j * EMBED_WIDTH / 2, bytes);
    }
}
