// The rules for inner loops. A file named *_avx2.c gets the vector versions, which handle the four
// axes at once, and any other file gets the portable ones. Both give the same bits.
#pragma once

#include "engine/bitboard.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// The axes are in the order of their steps: 1, 7, 8 and 9 squares.
enum { AXES = 4 };

// From a square to the edge of the frame, towards higher and lower squares.
typedef struct {
    _Alignas(64) uint64_t up[AXES];
    uint64_t down[AXES];
} Rays;

extern const Rays SQUARE_RAYS[SQUARES];

static const uint64_t INNER_COLUMNS = 0x7e7e7e7e7e7e7e7eU;

static const uint64_t NOT_FIRST_COLUMN = 0xfefefefefefefefeU;
static const uint64_t NOT_LAST_COLUMN = 0x7f7f7f7f7f7f7f7fU;

ALWAYS_INLINE uint64_t beside(uint64_t bits) {
    return (bits << 1 & NOT_FIRST_COLUMN) | (bits >> 1 & NOT_LAST_COLUMN);
}

ALWAYS_INLINE uint64_t above_or_below(uint64_t bits) {
    return bits << 8 | bits >> 8;
}

// With the squares themselves.
ALWAYS_INLINE uint64_t around(uint64_t bits) {
    uint64_t row = bits | beside(bits);
    return row | above_or_below(row);
}

// Call these only after cpu_has_avx2().
uint64_t board_moves_avx2(Board board, int size);
uint64_t board_flips_avx2(Board board, int square);
Board board_play_avx2(Board board, int square);

#ifdef __AVX2__

ALWAYS_INLINE __m256i lanes_of(uint64_t bits) {
    return _mm256_set1_epi64x((long long)bits);
}

ALWAYS_INLINE uint64_t lanes_union(__m256i lanes) {
    __m128i half = _mm256_castsi256_si128(lanes) | _mm256_extracti128_si256(lanes, 1);
    return (uint64_t)_mm_cvtsi128_si64(half | _mm_unpackhi_epi64(half, half));
}

// The squares, empty or not, that end a run of `other` which starts beside one of `own`.
ALWAYS_INLINE uint64_t kernel_reach(Board board) {
    const __m256i step = _mm256_setr_epi64x(1, 7, 8, 9);
    const __m256i leap = _mm256_setr_epi64x(2, 14, 16, 18);
    const long long columns = (long long)INNER_COLUMNS;
    __m256i own = lanes_of(board.own);
    __m256i inner = lanes_of(board.other) & _mm256_setr_epi64x(columns, columns, -1, columns);
    __m256i up = inner & _mm256_sllv_epi64(own, step);
    __m256i down = inner & _mm256_srlv_epi64(own, step);
    up |= inner & _mm256_sllv_epi64(up, step);
    down |= inner & _mm256_srlv_epi64(down, step);
    __m256i pairs_up = inner & _mm256_sllv_epi64(inner, step);
    __m256i pairs_down = _mm256_srlv_epi64(pairs_up, step);
    for (int i = 0; i < 2; i++) {
        up |= pairs_up & _mm256_sllv_epi64(up, leap);
        down |= pairs_down & _mm256_srlv_epi64(down, leap);
    }
    return lanes_union(_mm256_sllv_epi64(up, step) | _mm256_srlv_epi64(down, step));
}

ALWAYS_INLINE uint64_t kernel_flips(Board board, int square) {
    __m256i own = lanes_of(board.own);
    __m256i other = lanes_of(board.other);

    // Upwards, a borrow runs to the first square that is not the other player's.
    __m256i ray = _mm256_load_si256((const __m256i *)SQUARE_RAYS[square].up);
    __m256i stops = _mm256_andnot_si256(other, ray);
    __m256i run = ray & (stops ^ _mm256_add_epi64(stops, lanes_of(UINT64_MAX)));
    __m256i open = _mm256_cmpeq_epi64(run & own, _mm256_setzero_si256());
    __m256i up = _mm256_andnot_si256(open, run);

    // Downwards, the first stop is the mover's if its discs make a larger number than the gaps.
    ray = _mm256_load_si256((const __m256i *)SQUARE_RAYS[square].down);
    stops = _mm256_andnot_si256(other, ray);
    __m256i beyond = ray & own;
    __m256i closed = _mm256_cmpgt_epi64(beyond, stops ^ beyond);
    beyond |= _mm256_srlv_epi64(beyond, _mm256_setr_epi64x(1, 7, 8, 9));
    beyond |= _mm256_srlv_epi64(beyond, _mm256_setr_epi64x(2, 14, 16, 18));
    beyond |= _mm256_srlv_epi64(beyond, _mm256_setr_epi64x(4, 28, 32, 36));
    return lanes_union(up | _mm256_andnot_si256(beyond, ray & closed)) & board.other;
}

#else

ALWAYS_INLINE uint64_t axis_reach(uint64_t own, uint64_t inner, int step) {
    uint64_t up = inner & own << step;
    uint64_t down = inner & own >> step;
    up |= inner & up << step;
    down |= inner & down >> step;
    uint64_t pairs = inner & inner << step;
    for (int i = 0; i < 2; i++) {
        up |= pairs & up << 2 * step;
        down |= pairs >> step & down >> 2 * step;
    }
    return up << step | down >> step;
}

// The squares, empty or not, that end a run of `other` which starts beside one of `own`.
ALWAYS_INLINE uint64_t kernel_reach(Board board) {
    uint64_t inner = board.other & INNER_COLUMNS;
    return axis_reach(board.own, inner, 1) | axis_reach(board.own, inner, 7) |
           axis_reach(board.own, board.other, 8) | axis_reach(board.own, inner, 9);
}

ALWAYS_INLINE uint64_t kernel_flips(Board board, int square) {
    uint64_t flips = 0;
    for (int axis = 0; axis < AXES; axis++) {
        uint64_t ray = SQUARE_RAYS[square].up[axis];
        uint64_t stops = ray & ~board.other;
        uint64_t end = stops & -stops & board.own;
        flips |= ray & (end - (end != 0));

        ray = SQUARE_RAYS[square].down[axis];
        stops = ray & ~board.other;
        end = square_bit(63 - __builtin_clzll(stops | 1)) & ray & board.own;
        flips |= ray & -(end << 1);
    }
    return flips;
}

#endif

ALWAYS_INLINE uint64_t kernel_moves(Board board, uint64_t area) {
    return kernel_reach(board) & area & ~(board.own | board.other);
}

ALWAYS_INLINE Board board_flipped(Board board, int square, uint64_t flips) {
    return (Board){.own = board.other ^ flips, .other = board.own | flips | square_bit(square)};
}

ALWAYS_INLINE Board kernel_play(Board board, int square) {
    return board_flipped(board, square, kernel_flips(board, square));
}
