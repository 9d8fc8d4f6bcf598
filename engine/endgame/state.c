#include "engine/endgame/state.h"

#include "base/clock.h"

void solver_check_clock(Solver *solver) {
    solver->next_check = solver->nodes + NODES_PER_CLOCK_CHECK;
    if (clock_seconds() >= solver->deadline)
        solver->stopped = true;
}
