// One thread of the alpha-beta search. docs/methods.md describes the method.
#pragma once

#include "engine/alphabeta/visit.h"
#include "engine/endgame/solver.h"

typedef struct {
    _Alignas(64) const SearchCommons *commons;
    Solver *solver; // for the last few squares
    uint64_t nodes;
    bool stopped; // results mean nothing from then on, and are not stored
} Searcher;

// Fills in the scale and the tables of figures.
void searcher_prepare_commons(SearchCommons *commons, const Evaluator *evaluator);

// In place of the usual ones. Not during a search.
void searcher_set_constants(SearchCommons *commons, const SearchConstants *constants);

// Fail-soft: a result at or outside the window is a bound on the score.
int searcher_search(Searcher *searcher, Board board, int depth, int alpha, int beta);
