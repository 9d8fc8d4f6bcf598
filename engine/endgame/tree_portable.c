// The solver's search for any CPU.
#include "engine/endgame/tree.h"

int endgame_search_portable(Solver *solver, Board board, int alpha, int beta) {
    return search_window(solver, board, alpha, beta);
}
