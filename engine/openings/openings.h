// Openings for matches: unfinished games whose positions are distinct, even under symmetry.
#pragma once

#include "base/error.h"
#include "engine/formats/game_file.h"

enum { MAX_OPENINGS = 1000000 };

typedef struct {
    Game *games;
    size_t count; // fewer than were wanted if the board or the file has no more
} Openings;

// Random openings, as short as allows `wanted` of them. A pure function of its arguments.
Openings openings_generate(int size, size_t wanted, uint64_t seed);

typedef struct {
    const char *path;    // games or positions in any format
    ReadOptions reading; // its size must be set, and is that of every opening
    int moves;           // longer games are cut to this many; 0 for no cut
} OpeningsFile;

// A seeded sample of up to `wanted` from the file; repeats count once.
// Every game is checked, and an error names the file, the line and the move.
bool openings_read(const OpeningsFile *file, size_t wanted, uint64_t seed, Openings *openings,
                   Error *error);

void openings_free(Openings *openings);
