// Principal variation search to the end of the game.
#pragma once

#include "engine/endgame/ordering.h"

// The fewest empty squares at which moves are sorted, the table is used, and the table is asked
// about every child before any is searched.
enum { SORT_EMPTIES = 7, TABLE_EMPTIES = 7, PEEK_EMPTIES = 11 };

// From here up, ordering one node's moves can take as long as thousands of the nodes below.
enum { CLOCK_EMPTIES = 19 };

// Below this, a move is too little work for threads to avoid each other's.
enum { SHARE_EMPTIES = DEEP_EMPTIES + 1 };

static int search_node(Solver *solver, Board board, int alpha, int beta);

ALWAYS_INLINE int search_window(Solver *solver, Board board, int alpha, int beta) {
    uint64_t empty = solver->area & ~(board.own | board.other);
    int empties = bits_count(empty);
    if (empties == 1) // the lowest window makes the bound exact
        return last_one(solver, board, -INFINITE_SCORE, bits_first(empty));
    if (beta == alpha + 1 && empties > 0 && empties < SORT_EMPTIES)
        return last_moves(solver, board, alpha, empty);
    return search_node(solver, board, alpha, beta);
}

// Raises `best` if the move is better. All but the first move are expected to be no better.
ALWAYS_INLINE void try_move(Solver *solver, const Move *move, int alpha, int beta, Solution *best) {
    alpha = MAX(alpha, best->score);
    int limit = best->move == PASS ? beta : alpha + 1;
    int score = -search_window(solver, move->next, -limit, -alpha);
    if (score >= limit && score < beta)
        score = -search_node(solver, move->next, -beta, -score + 1);
    if (score > best->score)
        *best = (Solution){score, move->square};
}

// Looks for a move that the table already knows to reach `beta`.
ALWAYS_INLINE bool peek_at_children(const Solver *solver, const Move *moves, int count, int empties,
                                    int beta, Solution *best) {
    for (int i = 0; i < count; i++) {
        Board next = moves[i].next;
        Bucket *bucket = solver_bucket(solver, next, empties - 1);
        int score = -solver_recall(solver, bucket, next, empties - 1).upper;
        if (score >= beta) {
            *best = (Solution){score, moves[i].square};
            return true;
        }
    }
    return false;
}

// Tries the moves as one of several threads. All follow the first, and then each takes its own.
static void share_moves(Solver *solver, Move *moves, int count, int empties, int alpha, int beta,
                        Solution *best) {
    BusyPositions *busy = &solver->team->busy;
    int put_off = 0;
    for (int i = 0; i < count && best->score < beta && !solver->stopped; i++) {
        bring_best_forward(moves + i, count - i);
        uint64_t key = board_hash(moves[i].next);
        if (best->move != PASS && busy_has(busy, key)) {
            moves[put_off++] = moves[i];
            continue;
        }
        busy_enter(busy, key);
        try_move(solver, &moves[i], alpha, beta, best);
        busy_leave(busy, key);
        if (best->score < beta)
            peek_at_children(solver, moves, put_off, empties, beta, best);
    }
    for (int i = 0; i < put_off && best->score < beta && !solver->stopped; i++)
        try_move(solver, &moves[i], alpha, beta, best);
}

// `hint` is a legal move to try before the others are even made, or PASS.
ALWAYS_INLINE Solution search_moves(Solver *solver, Board board, uint64_t legal, int hint,
                                    int alpha, int beta) {
    Solution best = {-INFINITE_SCORE, PASS};
    if (hint != PASS) {
        try_move(solver, &(Move){kernel_play(board, hint), hint, 0}, alpha, beta, &best);
        if (best.score >= beta)
            return best;
        legal ^= square_bit(hint);
    }
    int empties = solver->squares - bits_count(board.own | board.other);
    Move moves[MAX_MOVES];
    int count = 0;
    for (; legal; legal &= legal - 1, count++) {
        moves[count] = (Move){kernel_play(board, bits_first(legal)), bits_first(legal), 0};
        if (empties > TABLE_EMPTIES)
            __builtin_prefetch(solver_bucket(solver, moves[count].next, empties - 1));
    }
    if (empties >= PEEK_EMPTIES && peek_at_children(solver, moves, count, empties, beta, &best))
        return best;
    if (count > 1)
        rate_moves(solver, board, alpha, moves, count);
    if (empties >= SHARE_EMPTIES && solver->team) {
        share_moves(solver, moves, count, empties, alpha, beta, &best);
        return best;
    }
    for (int i = 0; i < count && best.score < beta && !solver->stopped; i++) {
        bring_best_forward(moves + i, count - i);
        try_move(solver, &moves[i], alpha, beta, &best);
    }
    return best;
}

static int search_node(Solver *solver, Board board, int alpha, int beta) {
    solver->nodes++;
    uint64_t empty = solver->area & ~(board.own | board.other);
    uint64_t legal = kernel_reach(board) & empty;
    if (!legal) {
        if (kernel_reach(board_pass(board)) & empty)
            return -search_node(solver, board_pass(board), -beta, -alpha);
        return board_margin(board, solver->size);
    }
    int empties = bits_count(empty);
    int ceiling = score_ceiling(solver, board, empties, alpha);
    if (ceiling <= alpha)
        return ceiling;
    Bucket *bucket = NULL;
    int hint = PASS;
    if (empties >= TABLE_EMPTIES) {
        if (empties >= CLOCK_EMPTIES)
            solver_check_clock(solver);
        if (solver_is_stopped(solver))
            return 0;
        bucket = solver_bucket(solver, board, empties);
        Known known = solver_recall(solver, bucket, board, empties);
        if (known.upper <= alpha)
            return known.upper;
        if (known.lower >= beta || known.lower == known.upper)
            return known.lower;
        hint = known.move;
    }
    Solution best = search_moves(solver, board, legal, hint, alpha, beta);
    if (bucket && !solver->stopped)
        solver_record(solver, bucket, board, empties, alpha, beta, best);
    return best.score;
}
