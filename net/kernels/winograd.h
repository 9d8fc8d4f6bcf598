// Winograd's F(4x4, 3x3) (Lavin and Gray, 2015): a tile of 4x4 outputs of a 3x3 convolution takes
// 36 products for each pair of channels instead of 144.
//
//     WINOGRAD_GAIN x outputs = gather(sum over input channels of spread(inputs) . G weights G')
//
// The usual matrices are scaled here so that all three hold whole numbers.
#pragma once

enum { TILE = 4, SPAN = TILE + 2, POINTS = SPAN * SPAN, WINOGRAD_GAIN = 24 * 24 };

static const int WINOGRAD_G[SPAN][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                        {1, 2, 4}, {1, -2, 4},   {0, 0, 6}};

// What one of the nine weights adds to a point.
static inline int winograd_factor(int point, int tap) {
    return WINOGRAD_G[point / SPAN][tap / 3] * WINOGRAD_G[point % SPAN][tap % 3];
}

// A tile's place. It may stick out past the bottom and the right of the board.
typedef struct {
    int side, board, top, left;
} Tile;

static inline int tiles_per_board(int side) {
    return side > TILE ? 4 : 1;
}

static inline Tile tile_at(int side, int index) {
    if (side > TILE)
        return (Tile){side, index / 4, index / 2 % 2 * TILE, index % 2 * TILE};
    return (Tile){side, index, 0, 0};
}

// Both count from the tile's first output.
static inline int tile_has(Tile tile, int row, int column) {
    return (unsigned)(tile.top + row) < (unsigned)tile.side &&
           (unsigned)(tile.left + column) < (unsigned)tile.side;
}

// In an array [boards][side][side].
static inline int tile_cell(Tile tile, int row, int column) {
    return (tile.board * tile.side + tile.top + row) * tile.side + tile.left + column;
}

// Each of these transforms, in place, a line of SPAN values of any type, `step` apart. A tile takes
// one for each row and then one for each column.

#define WINOGRAD_SPREAD(v, step)                                                                   \
    do {                                                                                           \
        __typeof__(*(v)) a = (v)[4 * (step)] - 4 * (v)[2 * (step)];                                \
        __typeof__(*(v)) b = (v)[3 * (step)] - 4 * (v)[step];                                      \
        __typeof__(*(v)) c = (v)[4 * (step)] - (v)[2 * (step)];                                    \
        __typeof__(*(v)) d = 2 * ((v)[3 * (step)] - (v)[step]);                                    \
        (v)[0] = 4 * ((v)[0] - (v)[2 * (step)]) + c;                                               \
        (v)[5 * (step)] -= (v)[3 * (step)] + 2 * d;                                                \
        (v)[step] = a + b;                                                                         \
        (v)[2 * (step)] = a - b;                                                                   \
        (v)[3 * (step)] = c + d;                                                                   \
        (v)[4 * (step)] = c - d;                                                                   \
    } while (0)

// The first TILE values are the result.
#define WINOGRAD_GATHER(v, step)                                                                   \
    do {                                                                                           \
        __typeof__(*(v)) a = (v)[step] + (v)[2 * (step)];                                          \
        __typeof__(*(v)) b = (v)[step] - (v)[2 * (step)];                                          \
        __typeof__(*(v)) c = (v)[3 * (step)] + (v)[4 * (step)];                                    \
        __typeof__(*(v)) d = 2 * ((v)[3 * (step)] - (v)[4 * (step)]);                              \
        (v)[0] += a + c;                                                                           \
        (v)[step] = b + d;                                                                         \
        (v)[2 * (step)] = a + 4 * c;                                                               \
        (v)[3 * (step)] = b + 4 * (d + (v)[5 * (step)]);                                           \
    } while (0)
