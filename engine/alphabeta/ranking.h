// The values of several moves, from searches of one depth: for hints and reviews.
#pragma once

#include "engine/alphabeta/search_team.h"

typedef struct {
    int best;   // so many of the best moves, at least 1
    int played; // and this one; may be PASS
} Wanted;

typedef struct {
    int count;
    Choice moves[MAX_MOVES]; // best first; ties go to the lowest square
} Ranking;

// The board must have a move. It takes the usual time, unless it solves the position sooner. Either
// all values are exact or none is. It may give more moves than are wanted.
void ranking_find(SearchTeam *team, Board board, Limits limits, Wanted wanted, Ranking *ranking);
