// Openings after which neither side is clearly ahead. Each list is a pure function of its recipe,
// and a shorter list is the start of a longer one.
#pragma once

#include <stdatomic.h>

#include "engine/openings/openings.h"

enum {
    MAX_OPENINGS_JUDGED = 4000000,
    MAX_BALANCED_IN_MATCH = 10000,
};

// The mover's lead, in discs or near enough, on a board with a legal move.
typedef struct {
    double (*lead)(void *context, Board board, int size);
    void *context;
} OpeningJudge;

typedef struct {
    int size;
    int moves;     // 0 takes the size's usual length, and then others once those run out
    double margin; // the largest lead that either side may have
    uint64_t seed;
    OpeningJudge judge;      // {0} is the solver on 4x4 and a shallow minimax elsewhere
    const atomic_bool *stop; // may be NULL
} OpeningRecipe;

double openings_usual_margin(int size);

// Gives fewer than `wanted` if there are no more, or once *judged reaches MAX_OPENINGS_JUDGED.
// Fails only when stopped, with nothing to free.
bool openings_balanced(const OpeningRecipe *recipe, size_t wanted, Openings *openings,
                       size_t *judged, Error *error);

// The usual recipe's, up to MAX_BALANCED_IN_MATCH. Past those, unjudged ones follow, since that is
// quick and a lopsided opening still tells more than a repeated one.
bool openings_for_match(int size, size_t wanted, uint64_t seed, const atomic_bool *stop,
                        Openings *openings, Error *error);
