#include "engine/endgame/solver.h"

#include <math.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "engine/endgame/state.h"

// The table has 2^(empties - 1) buckets of 64 bytes: from 64 KiB to 64 MiB.
enum { MIN_TABLE_BITS = 10, MAX_TABLE_BITS = 20 };

// A call on a clock fills about this many buckets a second. Clearing more would waste its time.
enum { BUCKETS_PER_SECOND = 1 << 21 };

// From this many empty squares, several narrow searches cost less than one wide one.
enum { ASPIRATION_EMPTIES = 10 };

Solver *solver_new_portable(const atomic_bool *stop) {
    Solver *solver = memory_new(1, sizeof *solver);
    solver->search = endgame_search_portable;
    solver->stop = stop;
    return solver;
}

Solver *solver_new(const atomic_bool *stop) {
    Solver *solver = solver_new_portable(stop);
    if (cpu_has_avx2())
        solver->search = endgame_search_avx2;
    return solver;
}

void solver_free(Solver *solver) {
    if (solver)
        free(solver->table);
    free(solver);
}

static int table_bits(int empties, double deadline) {
    int bits = MIN(MAX(empties - 1, MIN_TABLE_BITS), MAX_TABLE_BITS);
    if (isinf(deadline))
        return bits;
    double useful = (deadline - clock_seconds()) * BUCKETS_PER_SECOND;
    while (bits > MIN_TABLE_BITS && (1 << bits) > useful)
        bits--;
    return bits;
}

static void begin_call(Solver *solver, int size, int empties, double deadline) {
    solver->stopped = false;
    solver->deadline = deadline;
    solver->next_check = isinf(deadline) ? UINT64_MAX : solver->nodes + NODES_PER_CLOCK_CHECK;
    solver->calls++;
    solver->size = size;
    solver->squares = size * size;
    solver->area = size_area(size);
    solver->corners = size_corners(size);
    int bits = table_bits(empties, deadline);
    if (bits > solver->table_bits) {
        free(solver->table);
        solver->table = memory_new_table((size_t)1 << bits, sizeof(Bucket));
        solver->table_bits = bits;
    }
}

// Closes in on the score with null windows, starting from a draw.
static int aspire(Solver *solver, Board board) {
    int lower = -solver->squares;
    int upper = solver->squares;
    int target = 0;
    for (int round = 0; lower < upper && !solver->stopped; round++) {
        int bound = solver->search(solver, board, target - 1, target);
        int stride = 2 * (round / 4); // grows, to reach a lopsided score sooner
        if (bound >= target) {
            lower = bound;
            target = lower + 2 + stride;
        } else {
            upper = bound;
            target = upper - stride;
        }
        if (target <= lower || target > upper)
            target = lower + 2 + (upper - lower - 2) / 4 * 2;
    }
    return lower;
}

bool solver_score_until(Solver *solver, Board board, int size, double deadline, int *score) {
    int empties = board_empties(board, size);
    begin_call(solver, size, empties, deadline);
    *score = empties >= ASPIRATION_EMPTIES
                 ? aspire(solver, board)
                 : solver->search(solver, board, -INFINITE_SCORE, INFINITE_SCORE);
    return !solver->stopped;
}

bool solver_solve_until(Solver *solver, Board board, int size, double deadline,
                        Solution *solution) {
    int score;
    solver_score_until(solver, board, size, deadline, &score);
    uint64_t moves = board_moves(board, size);
    // Which move the search proved first depends on the table, so the squares are tried in order.
    for (; moves & (moves - 1) && !solver->stopped; moves &= moves - 1)
        if (-solver->search(solver, board_play(board, bits_first(moves)), -score, 1 - score) >=
            score)
            break;
    *solution = (Solution){score, moves ? bits_first(moves) : PASS};
    return !solver->stopped;
}

int solver_score(Solver *solver, Board board, int size) {
    int score;
    solver_score_until(solver, board, size, INFINITY, &score);
    return score;
}

Solution solver_solve(Solver *solver, Board board, int size) {
    Solution solution;
    solver_solve_until(solver, board, size, INFINITY, &solution);
    return solution;
}

uint64_t solver_nodes(const Solver *solver) {
    return solver->nodes;
}
