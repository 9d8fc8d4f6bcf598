// The last few empty squares, where a table and sorted moves cost more than they save. Every
// search here has the null window from `alpha` to `alpha + 1`.
#pragma once

#include "engine/board.h"
#include "engine/endgame/stability.h"

// The quadrants with an odd number of empty squares. A move there tends to be the last one there.
ALWAYS_INLINE uint64_t odd_quadrants(uint64_t empty) {
    empty ^= empty >> 16;
    empty ^= empty >> 8;
    empty ^= empty >> 2;
    empty ^= empty >> 1;
    return (empty & 0x0000001100000011U) * 0x0f0f0f0fU;
}

ALWAYS_INLINE int last_one(const Solver *solver, Board board, int alpha, int square) {
    int score = 2 * bits_count(board.own) + 2 - solver->squares; // if the mover gets the square
    int flipped = bits_count(kernel_flips(board, square));
    int ceiling = score > 0 ? score : score - 2; // if nobody can play it
    if (flipped || ceiling <= alpha)
        return flipped ? score + 2 * flipped : ceiling;
    flipped = bits_count(kernel_flips(board_pass(board), square));
    return flipped ? score - 2 - 2 * flipped : ceiling;
}

// The *_moves functions give -INFINITE_SCORE if the mover has no move.
ALWAYS_INLINE int two_moves(const Solver *solver, Board board, int alpha, int a, int b) {
    uint64_t flips_a = kernel_flips(board, a);
    uint64_t flips_b = kernel_flips(board, b);
    int best = -INFINITE_SCORE;
    if (flips_a)
        best = -last_one(solver, board_flipped(board, a, flips_a), -alpha - 1, b);
    if (best > alpha || !flips_b)
        return best;
    int score = -last_one(solver, board_flipped(board, b, flips_b), -alpha - 1, a);
    return MAX(best, score);
}

ALWAYS_INLINE int last_two(Solver *solver, Board board, int alpha, uint64_t empty) {
    solver->nodes++;
    int a = bits_first(empty);
    int b = bits_first(empty & (empty - 1));
    int score = two_moves(solver, board, alpha, a, b);
    if (score != -INFINITE_SCORE)
        return score;
    score = -two_moves(solver, board_pass(board), -alpha - 1, a, b);
    return score != INFINITE_SCORE ? score : board_margin(board, solver->size);
}

typedef int LastSearch(Solver *solver, Board board, int alpha, uint64_t empty);

// Tries odd quadrants first. `deeper` is a constant, so each use becomes code of its own.
ALWAYS_INLINE int parity_moves(Solver *solver, Board board, int alpha, uint64_t empty,
                               LastSearch *deeper) {
    uint64_t odd = odd_quadrants(empty);
    int best = -INFINITE_SCORE;
    for (uint64_t moves = kernel_reach(board) & empty; moves && best <= alpha;) {
        uint64_t first = moves & odd ? moves & odd : moves;
        first = first & solver->corners ? first & solver->corners : first;
        int square = bits_first(first);
        moves ^= square_bit(square);
        int score =
            -deeper(solver, kernel_play(board, square), -alpha - 1, empty ^ square_bit(square));
        best = MAX(best, score);
    }
    return best;
}

ALWAYS_INLINE int parity_search(Solver *solver, Board board, int alpha, uint64_t empty,
                                LastSearch *deeper) {
    solver->nodes++;
    for (int sign = 1; sign >= -1; sign -= 2) {
        int score = parity_moves(solver, board, alpha, empty, deeper);
        if (score != -INFINITE_SCORE)
            return sign * score;
        board = board_pass(board);
        alpha = -alpha - 1;
    }
    return board_margin(board, solver->size);
}

static inline int last_three(Solver *solver, Board board, int alpha, uint64_t empty) {
    return parity_search(solver, board, alpha, empty, last_two);
}

static inline int last_four(Solver *solver, Board board, int alpha, uint64_t empty) {
    int ceiling = score_ceiling(solver, board, 4, alpha);
    return ceiling <= alpha ? ceiling : parity_search(solver, board, alpha, empty, last_three);
}

// For five empty squares or more.
static inline int last_several(Solver *solver, Board board, int alpha, uint64_t empty) {
    int empties = bits_count(empty);
    int ceiling = score_ceiling(solver, board, empties, alpha);
    if (ceiling <= alpha)
        return ceiling;
    if (empties == 5)
        return parity_search(solver, board, alpha, empty, last_four);
    return parity_search(solver, board, alpha, empty, last_several);
}

// For one empty square or more.
ALWAYS_INLINE int last_moves(Solver *solver, Board board, int alpha, uint64_t empty) {
    switch (bits_count(empty)) {
    case 1:
        return last_one(solver, board, alpha, bits_first(empty));
    case 2:
        return last_two(solver, board, alpha, empty);
    case 3:
        return last_three(solver, board, alpha, empty);
    case 4:
        return last_four(solver, board, alpha, empty);
    default:
        return last_several(solver, board, alpha, empty);
    }
}
