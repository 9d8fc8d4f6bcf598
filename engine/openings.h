// Openings for matches: unfinished games whose positions are distinct, even under symmetry.
#pragma once

#include "base/error.h"
#include "engine/game.h"

enum { MAX_OPENINGS = 1000000 };

typedef struct {
    Game *games;
    size_t count; // fewer than were wanted if the board or the file has no more
} Openings;

// Random openings, as short as allows `wanted` of them. A pure function of its arguments.
Openings openings_generate(int size, size_t wanted, uint64_t seed);

// A seeded sample of up to `wanted` from a file with one transcript a line; repeats count once.
// Every line is checked, and an error names the file, the line and the move.
bool openings_read(const char *path, int size, size_t wanted, uint64_t seed, Openings *openings,
                   Error *error);

void openings_free(Openings *openings);
