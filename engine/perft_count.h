// The body of perft(), compiled once for each instruction set.
#pragma once

#include <stdatomic.h>

#include "engine/board_kernels.h"

// The last ply is counted, not played. With no move there is one leaf: a pass or the end.
ALWAYS_INLINE uint64_t count_last_ply(Board board, uint64_t area) {
    int moves = bits_count(kernel_moves(board, area));
    return moves ? (uint64_t)moves : 1;
}

static inline uint64_t count_leaves(Board board, uint64_t area, int depth,
                                    const atomic_bool *stop) {
    if (depth <= 1)
        return depth == 1 ? count_last_ply(board, area) : 1;
    if (depth > 4 && stop && atomic_load_explicit(stop, memory_order_relaxed))
        return 0;
    uint64_t moves = kernel_moves(board, area);
    if (!moves) {
        Board passed = board_pass(board);
        return kernel_moves(passed, area) ? count_leaves(passed, area, depth - 1, stop) : 1;
    }
    uint64_t leaves = 0;
    for (; moves; moves &= moves - 1) {
        Board next = kernel_play(board, bits_first(moves));
        leaves +=
            depth == 2 ? count_last_ply(next, area) : count_leaves(next, area, depth - 1, stop);
    }
    return leaves;
}
