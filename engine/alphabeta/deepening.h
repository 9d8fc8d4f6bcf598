// Finds a move by ever deeper searches, and then by solving, for as long as the time allows.
#pragma once

#include "engine/alphabeta/search_team.h"

// The board must have a move. Once *stop is set, it gives the best one so far.
Choice deepening_choose(SearchTeam *team, Board board, Limits limits);

typedef enum {
    PROOF_NONE,   // the search reaches the end of the game, but leaves out unlikely lines
    PROOF_RESULT, // of who wins
    PROOF_EXACT,
} Proof;

// As solver_find_move(), with no deadline. It is faster, since a search finds the likely moves.
bool deepening_solve(SearchTeam *team, Board board, Proof proof, Solution *solution);
