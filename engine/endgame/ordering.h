// Guesses at which move to try first. They change the solver's speed and never its answers.
#pragma once

#include "engine/endgame/last_moves.h"

// From this many empty squares, a shallow search helps to order the moves.
enum { LOOK_AHEAD_EMPTIES = 13, MAX_LOOK_AHEAD = 6 };

// Moves further than HOPELESS behind the best so far are not told apart.
enum { HOPELESS = 6 * MOBILITY, WON = 1 << 16 };

// Corners, and the discs of the same colour next to them on an edge.
ALWAYS_INLINE int count_anchored(const Solver *solver, uint64_t discs) {
    uint64_t corners = discs & solver->corners;
    return bits_count(discs & (corners | beside(corners) | above_or_below(corners)));
}

ALWAYS_INLINE int count_mobility(const Solver *solver, uint64_t moves) {
    return bits_count(moves) + bits_count(moves & solver->corners);
}

// How well `own` stands, leaving out the same terms for the other player.
ALWAYS_INLINE int standing(const Solver *solver, Board board, uint64_t empty, uint64_t moves) {
    uint64_t exposed = above_or_below(beside(empty & solver->corners));
    int frontier = bits_count(around(board.other) & empty);
    int stable = bits_count(stable_discs(board_pass(board), solver->area));
    int corners = bits_count(board.own & solver->corners) - bits_count(board.own & exposed);
    return MOBILITY * count_mobility(solver, moves) + 24 * corners +
           4 * (frontier + stable + count_anchored(solver, board.own));
}

static inline int look_ahead(const Solver *solver, Board board, int depth, int alpha, int beta) {
    uint64_t empty = solver->area & ~(board.own | board.other);
    uint64_t moves = kernel_reach(board) & empty;
    Board passed = board_pass(board);
    if (depth == 0 || !moves) {
        uint64_t replies = kernel_reach(passed) & empty;
        if (moves)
            return standing(solver, board, empty, moves) - standing(solver, passed, empty, replies);
        return replies ? -look_ahead(solver, passed, depth, -beta, -alpha)
                       : WON / SQUARES * board_margin(board, solver->size);
    }
    uint64_t risky = around(empty & solver->corners);
    while (moves && alpha < beta) {
        uint64_t first = moves & solver->corners ? moves & solver->corners : moves & ~risky;
        int square = bits_first(first ? first : moves);
        moves ^= square_bit(square);
        int score = -look_ahead(solver, kernel_play(board, square), depth - 1, -beta, -alpha);
        alpha = MAX(alpha, score);
    }
    return alpha;
}

// Mostly, the fewer replies a move leaves, the sooner it is proven.
ALWAYS_INLINE int quick_promise(const Solver *solver, const Move *move, uint64_t empty) {
    uint64_t bit = square_bit(move->square);
    uint64_t left = empty ^ bit;
    uint64_t exposed = above_or_below(beside(left & solver->corners));
    int place = (bit & odd_quadrants(empty) ? 6 : 0) + (bit & solver->corners ? 4 : 0) -
                (bit & exposed ? 10 : 0);
    int replies = count_mobility(solver, kernel_reach(move->next) & left);
    int frontier = bits_count(around(move->next.other) & left);
    return place + 4 * count_anchored(solver, move->next.other) - MOBILITY * replies - 2 * frontier;
}

ALWAYS_INLINE void rate_moves(const Solver *solver, Board board, int alpha, Move *moves,
                              int count) {
    uint64_t empty = solver->area & ~(board.own | board.other);
    for (int i = 0; i < count; i++)
        moves[i].promise = quick_promise(solver, &moves[i], empty);
    int empties = bits_count(empty);
    if (solver->guide.rate && empties >= solver->guide.empties) {
        solver->guide.rate(solver->guide.context, board, alpha, moves, count);
        return;
    }
    if (empties < LOOK_AHEAD_EMPTIES)
        return;
    int depth = MIN((empties - LOOK_AHEAD_EMPTIES) / 2, MAX_LOOK_AHEAD);
    int best = -WON;
    for (int i = 0; i < count; i++) {
        int score = -look_ahead(solver, moves[i].next, depth, -WON, HOPELESS - best);
        best = MAX(best, score);
        moves[i].promise += score;
    }
}

// Brings the most promising move to the front. Most nodes end after one, so a sort would be wasted.
ALWAYS_INLINE void bring_best_forward(Move *moves, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        best = moves[i].promise > moves[best].promise ? i : best;
    Move move = moves[best];
    moves[best] = moves[0];
    moves[0] = move;
}
