// The solver's search for CPUs with AVX2.
#include "engine/endgame/tree.h"

int endgame_search_avx2(Solver *solver, Board board, int alpha, int beta) {
    return search_window(solver, board, alpha, beta);
}
