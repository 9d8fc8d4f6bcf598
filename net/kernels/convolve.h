// A convolution by Winograd's method, for any instruction set. Besides Sums, LANES, sums_load and
// sums_store as for dense.h, the file that includes this first defines:
//
//     HELD_TILES                         how many tiles to take at a time
//     sums_dot_pair(sums, pair, weights) adds to each lane two 16-bit inputs times its two weights
//
// It is exact. Spread inputs and weights fit 16 bits. Products wrap around, which leaves 576 = 9 x
// 64 times each sum, modulo 2^32; the inverse of 9 and a shift then give the sum modulo 2^26, and
// only one such number is within 2^25 of the sum's centre.
#pragma once

#include <string.h>

#include "base/cpu.h"
#include "net/kernels/arithmetic.h"
#include "net/kernels/winograd.h"

enum {
    BOARD_TILES = 4,
    MOST_TILES = CONVOLUTION_BOARDS * BOARD_TILES,
    STEP_REGISTERS = CHANNEL_STEP / LANES,
    SHORTS = LANES == 4 ? 8 : CHANNEL_STEP,
    STAGGER = 32, // keeps the points of a tile out of each other's sets of the cache
    INVERSE_OF_9 = 0x38e38e39,
};

_Static_assert(MAX_LEVEL / 2 * MAX_WEIGHT * TAPS * MAX_CHANNELS < 1 << 25, "sums are recovered");
_Static_assert(100 * MAX_LEVEL <= INT16_MAX, "spread inputs fit");

typedef int16_t Shorts __attribute__((vector_size(2 * SHORTS), aligned(2), may_alias));
typedef uint32_t Words __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t SignedWords __attribute__((vector_size(4 * LANES)));

// For CHANNEL_STEP outputs.
typedef struct {
    _Alignas(64) int32_t points[POINTS][MOST_TILES + 1][CHANNEL_STEP];
} Products;

// Spread inputs are [POINTS][channels / CHANNEL_STEP][MOST_TILES][CHANNEL_STEP], staggered.
static inline int point_stride(int channels) {
    return channels * MOST_TILES + STAGGER;
}

static inline void spread_tile(const int16_t *levels, Tile tile, int channels, int16_t *out) {
    Shorts v[POINTS];
    UNROLL(6)
    for (int row = 0; row < SPAN; row++) {
        UNROLL(6)
        for (int column = 0; column < SPAN; column++)
            v[row * SPAN + column] =
                tile_has(tile, row - 1, column - 1)
                    ? *(const Shorts *)(levels + tile_cell(tile, row - 1, column - 1) * channels)
                    : (Shorts){0};
        WINOGRAD_SPREAD(v + row * SPAN, 1);
    }
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        WINOGRAD_SPREAD(v + column, SPAN);
        UNROLL(6)
        for (int point = column; point < POINTS; point += SPAN)
            *(Shorts *)(out + point * point_stride(channels)) = v[point];
    }
}

// `tiles` is a constant wherever this is inlined, so that the sums stay in registers.
static inline __attribute__((always_inline)) void multiply_tiles(const int16_t *inputs,
                                                                 const int16_t *weights,
                                                                 int channels, int tiles,
                                                                 int32_t *out) {
    static const int32_t ZEROS[LANES] = {0};
    Sums sums[HELD_TILES * STEP_REGISTERS];
    UNROLL(16)
    for (int i = 0; i < tiles * STEP_REGISTERS; i++)
        sums[i] = sums_load(ZEROS);
    UNROLL(1)
    for (const int16_t *end = inputs + channels * MOST_TILES; inputs < end;
         inputs += (MOST_TILES - 1) * CHANNEL_STEP) {
        UNROLL(1)
        for (int in = 0; in < CHANNEL_STEP; in += 2, inputs += 2, weights += 2 * CHANNEL_STEP) {
            UNROLL(16)
            for (int i = 0; i < tiles * STEP_REGISTERS; i++) {
                int32_t pair;
                memcpy(&pair, inputs + i / STEP_REGISTERS * CHANNEL_STEP, sizeof pair);
                sums[i] = sums_dot_pair(sums[i], pair, weights + i % STEP_REGISTERS * 2 * LANES);
            }
        }
    }
    UNROLL(16)
    for (int i = 0; i < tiles * STEP_REGISTERS; i++)
        sums_store(out + i * LANES, sums[i]);
}

static void multiply_points(const int16_t *spread, const int16_t *weights, int channels, int tiles,
                            Products *products) {
    for (int point = 0; point < POINTS; point++, weights += channels * CHANNEL_STEP) {
        const int16_t *inputs = spread + point * point_stride(channels);
        int tile = 0;
        for (; tile + HELD_TILES <= tiles; tile += HELD_TILES)
            multiply_tiles(inputs + tile * CHANNEL_STEP, weights, channels, HELD_TILES,
                           products->points[point][tile]);
        for (; tile < tiles; tile += BOARD_TILES)
            multiply_tiles(inputs + tile * CHANNEL_STEP, weights, channels, BOARD_TILES,
                           products->points[point][tile]);
    }
}

// For LANES outputs from `first`.
static inline void gather_tile(const Convolution *layer, const Products *products, int index,
                               int first, int32_t *sums) {
    Tile tile = tile_at(layer->side, index);
    int channels = layer->channels;
    Words v[POINTS];
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        UNROLL(6)
        for (int point = column; point < POINTS; point += SPAN)
            v[point] = *(const Words *)&products->points[point][index][first % CHANNEL_STEP];
        WINOGRAD_GATHER(v + column, SPAN);
    }
    Words centre = *(const Words *)(layer->centres + first);
    UNROLL(4)
    for (int row = 0; row < TILE; row++) {
        WINOGRAD_GATHER(v + row * SPAN, 1);
        UNROLL(4)
        for (int column = 0; column < TILE; column++) {
            Words offset = v[row * SPAN + column] * (uint32_t)INVERSE_OF_9 - (centre << 6);
            if (tile_has(tile, row, column))
                *(Words *)(sums + tile_cell(tile, row, column) * channels + first) =
                    (Words)((SignedWords)offset >> 6) + centre;
        }
    }
}

static void convolve_simd(const Convolution *layer, const int16_t *levels, int count,
                          int32_t *sums) {
    int channels = layer->channels;
    int tiles = count * tiles_per_board(layer->side);
    _Alignas(64) int16_t spread[POINTS * (MAX_CHANNELS * MOST_TILES + STAGGER)];
    // Tiles are multiplied in fours, so the last may be repeated.
    for (int i = 0; i < tiles || i % BOARD_TILES != 0; i++) {
        Tile tile = tile_at(layer->side, i < tiles ? i : tiles - 1);
        for (int in = 0; in < channels; in += SHORTS)
            spread_tile(levels + in, tile, channels,
                        spread + (in / CHANNEL_STEP * MOST_TILES + i) * CHANNEL_STEP +
                            in % CHANNEL_STEP);
    }
    for (int first = 0; first < channels; first += CHANNEL_STEP) {
        Products products;
        multiply_points(spread, layer->points + first * POINTS * channels, channels, tiles,
                        &products);
        for (int i = 0; i < tiles; i++)
            for (int lane = 0; lane < CHANNEL_STEP; lane += LANES)
                gather_tile(layer, &products, i, first + lane, sums);
    }
}
