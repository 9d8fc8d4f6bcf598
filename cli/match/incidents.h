// The faults of a match, and the time that its clocks gave.
#pragma once

#include "cli/output/json.h"
#include "farm/games/match_tally.h"
#include "farm/ledger/job_games.h"

// For a player that fails in every game of a match this long, the match ends in an error.
enum { HOPELESS_GAMES = 10 };

// Starts as {0}.
typedef struct {
    cJSON *first_faults;     // an array, or NULL
    double seconds_given[2]; // to the players, over all games
    uint32_t games;
    uint32_t failures[2]; // faults, but no resignation after a move
} Incidents;

// Replaces what it held.
bool incidents_read(Incidents *incidents, Ledger *ledger, const JobGames *games, Error *error);
void incidents_free(Incidents *incidents);

// The player that has failed in each game, of at least so many; -1 if neither has.
int incidents_hopeless_player(const Incidents *incidents, uint32_t least_games);

cJSON *incidents_json(const Incidents *incidents, const MatchCounts *counts); // `faults`

// Appends, say, "3 (2 crash, 1 time)".
void faults_format(const MatchCounts *counts, int player, Buffer *text);

// Lines for a readable result, if there were faults.
void incidents_print(const Incidents *incidents, const MatchCounts *counts);
