#include "net/resnet/tiles.h"

#include "base/cpu.h"
#include "net/resnet/floats8.h"

#define INLINE static inline __attribute__((always_inline))

// The transpose of WINOGRAD_SPREAD.
INLINE void spread_line_back(Floats8 *v, int step) {
    Floats8 a = v[step] + v[2 * step], b = v[step] - v[2 * step];
    Floats8 c = v[3 * step] + v[4 * step], d = 2 * (v[3 * step] - v[4 * step]);
    v[step] = 4 * (v[5 * step] - b) - d;
    v[2 * step] = -5 * v[0] - 4 * a - c;
    v[3 * step] = b + d - 5 * v[5 * step];
    v[4 * step] = v[0] + a + c;
    v[0] *= 4;
}

// The transpose of WINOGRAD_GATHER.
INLINE void gather_line_back(Floats8 *v, int step) {
    v[5 * step] = 4 * v[3 * step];
    Floats8 a = v[0] + v[2 * step], b = v[step] + v[3 * step];
    Floats8 c = v[0] + 4 * v[2 * step], d = 2 * (v[step] + v[5 * step]);
    v[step] = a + b;
    v[2 * step] = a - b;
    v[3 * step] = c + d;
    v[4 * step] = c - d;
}

// One row of a tile: `width` cells from `from`, with zeros for those off the board.
INLINE void load_row(const float *cells, Tile tile, int channels, int row, int from, int width,
                     Floats8 *v) {
    UNROLL(6)
    for (int i = 0; i < width; i++) {
        v[i] = (Floats8){0};
        if (tile_has(tile, row, from + i))
            v[i] = *(const Floats8 *)(cells + tile_cell(tile, row, from + i) * channels);
    }
}

INLINE void load_column(const float *points, int channels, int column, Floats8 *v) {
    UNROLL(6)
    for (int point = column; point < POINTS; point += SPAN)
        v[point] = *(const Floats8 *)(points + point * channels);
}

INLINE void store_column(const Floats8 *v, int channels, int column, float *points) {
    UNROLL(6)
    for (int point = column; point < POINTS; point += SPAN)
        *(Floats8 *)(points + point * channels) = v[point];
}

// Each of the next four takes EIGHT channels of one tile.

INLINE void spread(const float *activations, Tile tile, int channels, float *points) {
    Floats8 v[POINTS];
    UNROLL(6)
    for (int row = 0; row < SPAN; row++) {
        load_row(activations, tile, channels, row - 1, -1, SPAN, v + row * SPAN);
        WINOGRAD_SPREAD(v + row * SPAN, 1);
    }
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        WINOGRAD_SPREAD(v + column, SPAN);
        store_column(v, channels, column, points);
    }
}

INLINE void spread_back(const float *points, Tile tile, int channels, float *slopes) {
    Floats8 v[POINTS];
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        load_column(points, channels, column, v);
        spread_line_back(v + column, SPAN);
    }
    UNROLL(6)
    for (int row = 0; row < SPAN; row++) {
        spread_line_back(v + row * SPAN, 1);
        UNROLL(6)
        for (int column = 0; column < SPAN; column++)
            if (tile_has(tile, row - 1, column - 1))
                *(Floats8 *)(slopes + tile_cell(tile, row - 1, column - 1) * channels) +=
                    v[row * SPAN + column];
    }
}

INLINE void gather(const float *points, Tile tile, int channels, const float *biases,
                   const float *skip, float *activations) {
    Floats8 v[POINTS];
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        load_column(points, channels, column, v);
        WINOGRAD_GATHER(v + column, SPAN);
    }
    UNROLL(4)
    for (int row = 0; row < TILE; row++) {
        WINOGRAD_GATHER(v + row * SPAN, 1);
        UNROLL(4)
        for (int column = 0; column < TILE; column++) {
            if (!tile_has(tile, row, column))
                continue;
            int place = tile_cell(tile, row, column) * channels;
            Floats8 sum = v[row * SPAN + column] + *(const Floats8 *)biases;
            if (skip)
                sum += *(const Floats8 *)(skip + place);
            store_relu(activations + place, &sum);
        }
    }
}

INLINE void gather_back(const float *slopes, Tile tile, int channels, float *points) {
    Floats8 v[POINTS];
    UNROLL(4)
    for (int row = 0; row < TILE; row++) {
        load_row(slopes, tile, channels, row, 0, TILE, v + row * SPAN);
        gather_line_back(v + row * SPAN, 1);
    }
    UNROLL(6)
    for (int column = 0; column < SPAN; column++) {
        gather_line_back(v + column, SPAN);
        store_column(v, channels, column, points);
    }
}

typedef enum { SPREAD, SPREAD_BACK, GATHER, GATHER_BACK } Transform;

CPU_CLONES static void transform_tiles(Transform transform, int tiles, int side, int channels,
                                       const float *in, const float *biases, const float *skip,
                                       float *out) {
    for (int i = 0; i < tiles; i++) {
        Tile tile = tile_at(side, i);
        for (int first = 0; first < channels; first += EIGHT) {
            int points = i * POINTS * channels + first;
            if (transform == SPREAD)
                spread(in + first, tile, channels, out + points);
            else if (transform == SPREAD_BACK)
                spread_back(in + points, tile, channels, out + first);
            else if (transform == GATHER)
                gather(in + points, tile, channels, biases + first, skip ? skip + first : skip,
                       out + first);
            else
                gather_back(in + first, tile, channels, out + points);
        }
    }
}

void tiles_spread(Tiling tiling, const float *activations, float *points) {
    transform_tiles(SPREAD, tiling.tiles, tiling.side, tiling.channels, activations, 0, 0, points);
}

void tiles_spread_back(Tiling tiling, const float *points, float *slopes) {
    transform_tiles(SPREAD_BACK, tiling.tiles, tiling.side, tiling.channels, points, 0, 0, slopes);
}

void tiles_gather(Tiling tiling, const float *points, const float *biases, const float *skip,
                  float *activations) {
    transform_tiles(GATHER, tiling.tiles, tiling.side, tiling.channels, points, biases, skip,
                    activations);
}

void tiles_gather_back(Tiling tiling, const float *slopes, float *points) {
    transform_tiles(GATHER_BACK, tiling.tiles, tiling.side, tiling.channels, slopes, 0, 0, points);
}

CPU_CLONES static void add_scaled(const float *restrict in, float factor, int count,
                                  float *restrict out) {
    for (int i = 0; i < count; i++)
        out[i] += factor * in[i];
}

static float tap_factor(int point, int tap) {
    return (float)winograd_factor(point, tap) / WINOGRAD_GAIN;
}

void tiles_spread_weights(int channels, const float *weights, float *points) {
    int count = channels * channels;
    for (int point = 0; point < POINTS; point++, points += count) {
        for (int i = 0; i < count; i++)
            points[i] = 0;
        for (int tap = 0; tap < 9; tap++)
            if (tap_factor(point, tap) != 0)
                add_scaled(weights + tap * count, tap_factor(point, tap), count, points);
    }
}

void tiles_spread_weights_back(int channels, const float *points, float *gradient) {
    int count = channels * channels;
    for (int point = 0; point < POINTS; point++, points += count)
        for (int tap = 0; tap < 9; tap++)
            if (tap_factor(point, tap) != 0)
                add_scaled(points, tap_factor(point, tap), count, gradient + tap * count);
}
