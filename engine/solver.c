#include "engine/solver.h"

#include "base/memory.h"

struct Solver {
    const atomic_bool *stop;
    uint64_t nodes;
};

Solver *solver_new(const atomic_bool *stop) {
    Solver *solver = memory_new(1, sizeof *solver);
    solver->stop = stop;
    return solver;
}

void solver_free(Solver *solver) {
    free(solver);
}

static Solution search(Solver *solver, Board board, int size, int alpha, int beta) {
    solver->nodes++;
    uint64_t moves = board_moves(board, size);
    if (!moves && !board_moves(board_pass(board), size))
        return (Solution){board_margin(board, size), PASS};
    if (!moves)
        return (Solution){-search(solver, board_pass(board), size, -beta, -alpha).score, PASS};
    Solution best = {alpha, bits_first(moves)};
    for (; moves && best.score < beta && !(solver->stop && *solver->stop); moves &= moves - 1) {
        int square = bits_first(moves);
        int score = -search(solver, board_play(board, square), size, -beta, -best.score).score;
        if (score > best.score)
            best = (Solution){score, square};
    }
    return best;
}

int solver_score(Solver *solver, Board board, int size) {
    return solver_solve(solver, board, size).score;
}

Solution solver_solve(Solver *solver, Board board, int size) {
    return search(solver, board, size, -SQUARES, SQUARES);
}

uint64_t solver_nodes(const Solver *solver) {
    return solver->nodes;
}
