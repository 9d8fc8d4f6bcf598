// Finds the rows of `pattern2` for the legal moves. It is included once for each instruction set.
#pragma once

#include "base/memory.h"
#include "engine/board_kernels.h"
#include "net/pattern/move_table.h"

enum { EXPOSED_COUNTS = 4 }; // the last stands for any more
enum { MOVERS_ALONE, MOVERS_SHARED, OTHERS, OWNERS };

enum { B2 = 9 };

// Packs some of a square's neighbours into a byte, in order of square.
static inline int surroundings_of(uint64_t neighbours, int square) {
    int shift = (square - B2) & 63;
    uint64_t near = neighbours >> shift | neighbours << (-shift & 63);
    return (int)((near & 7) | (near >> 5 & 8) | (near >> 6 & 16) | (near >> 11 & 0xe0));
}

// The squares with at least one empty neighbour, and with at least two.
typedef struct {
    uint64_t empty, once, twice;
} Frontier;

static inline Frontier frontier_of(uint64_t empty) {
    uint64_t left = empty << 1 & NOT_FIRST_COLUMN, right = empty >> 1 & NOT_LAST_COLUMN;
    uint64_t one = left | empty | right, two = (left & right) | ((left | right) & empty);
    uint64_t above = one << 8, below = one >> 8;
    return (Frontier){empty, one | above | below,
                      two | above_or_below(two) | (above & below) | ((above | below) & one)};
}

// The side's rows are those of `owner`, or for a move that is among `shared` of the next one.
ALWAYS_INLINE Feature *side_details(const MoveRows *rows, Board board, Frontier frontier,
                                    uint64_t moves, int owner, uint64_t shared, Feature *features) {
    const Feature first = 8 * (Feature)rows->first_row, step = 8 * (Feature)rows->spots;
    for (; moves; moves &= moves - 1) {
        int square = bits_first(moves);
        uint64_t still_open = frontier.twice | (frontier.once & ~rows->neighbours[square]);
        int exposed = MIN(bits_count(kernel_flips(board, square) & still_open), EXPOSED_COUNTS - 1);
        int detail = (owner + (int)(shared >> square & 1)) * EXPOSED_COUNTS + exposed;
        int empty = surroundings_of(frontier.empty & rows->watched[square], square);
        *features++ = first + step * (Feature)detail + rows->spot_features[square][empty];
    }
    return features;
}

// As move_rows_find().
static inline int move_details(const MoveRows *rows, Board board, uint64_t moves,
                               Feature *features) {
    Board passed = board_pass(board);
    Frontier frontier = frontier_of(size_area(rows->size) & ~(board.own | board.other));
    uint64_t replies = kernel_reach(passed) & frontier.empty;
    Feature *end = side_details(rows, board, frontier, moves, MOVERS_ALONE, replies, features);
    return (int)(side_details(rows, passed, frontier, replies, OTHERS, 0, end) - features);
}

// Call it only after cpu_has_avx2().
int move_details_avx2(const MoveRows *rows, Board board, uint64_t moves, Feature *features);
