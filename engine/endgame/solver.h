// The exact endgame solver. Its answers never depend on what it has solved before, on its guides or
// on its threads.
#pragma once

#include <stdatomic.h>

#include "base/thread_pool.h"
#include "engine/board.h"
#include "engine/endgame/guide.h"
#include "engine/endgame/solution.h"

typedef struct Solver Solver; // for one caller at a time, and boards of any size

// Once *stop is set, answers come quickly and mean nothing. `stop` may be NULL.
// The tables grow with the deepest position asked for, so a solver for short endgames is small.
Solver *solver_new(const atomic_bool *stop);
Solver *solver_new_portable(const atomic_bool *stop); // uses no vector code, whatever the CPU

// Works on the `threads` threads of a borrowed pool. `guides` is NULL, or has one for each thread;
// it then solves only boards of their size.
Solver *solver_new_team(const atomic_bool *stop, ThreadPool *pool, int threads,
                        const Guide *guides);
void solver_free(Solver *solver);

int solver_score(Solver *solver, Board board, int size);
Solution solver_solve(Solver *solver, Board board, int size);

// A bound that shows whether the score reaches `target`: a lower one if so, and else an upper one.
int solver_bound(Solver *solver, Board board, int size, int target);

typedef struct {
    Board board;
    int size;
    double deadline;     // on clock_seconds(); INFINITY sets none
    int lowest, highest; // even; a score past one of them counts as that, which saves time
    int guess;           // at the score: the nearer, the faster
    int favourite;       // a legal move to try first, or PASS
    bool any_best;       // of equal moves the first one tried will do, which saves time
} Endgame;

// With no deadline, no hints and no limits to the score.
Endgame endgame_of(Board board, int size);

// Limits the score to what tells a win, a draw and a loss apart.
void endgame_ask_result(Endgame *endgame);

// Both are false if time ran out or *stop was set. The score then means nothing. The move is one
// that was proven better than the first one tried, or else that one.
bool solver_find_score(Solver *solver, const Endgame *endgame, int *score);
bool solver_find_move(Solver *solver, const Endgame *endgame, Solution *solution);

uint64_t solver_nodes(const Solver *solver); // since solver_new(); depends on earlier calls
