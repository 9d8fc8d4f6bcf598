// The exact endgame solver. Its answers never depend on what it has solved before.
#pragma once

#include <stdatomic.h>

#include "engine/board.h"
#include "engine/endgame/solution.h"

typedef struct Solver Solver; // for one thread at a time, and boards of any size

// Once *stop is set, answers come quickly and mean nothing. `stop` may be NULL.
// The table grows with the deepest position asked for, so a solver for short endgames is small.
Solver *solver_new(const atomic_bool *stop);
Solver *solver_new_portable(const atomic_bool *stop); // uses no vector code, whatever the CPU
void solver_free(Solver *solver);

int solver_score(Solver *solver, Board board, int size);
Solution solver_solve(Solver *solver, Board board, int size);

// The same, but they give up soon after `deadline`, on clock_seconds(); INFINITY sets no limit.
// False, with an answer that means nothing, if time ran out or *stop was set.
bool solver_score_until(Solver *solver, Board board, int size, double deadline, int *score);
bool solver_solve_until(Solver *solver, Board board, int size, double deadline, Solution *solution);

uint64_t solver_nodes(const Solver *solver); // since solver_new(); depends on earlier calls
