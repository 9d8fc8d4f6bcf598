// The result of a tournament, as tables and as JSON.
#pragma once

#include "cli/match/entrants.h"
#include "cli/match/series.h"
#include "cli/output/json.h"

typedef struct {
    size_t player; // among the entrants
    EloEstimate rating;
    double games, points;
} Standing;

// It borrows the entrants, their totals and the pairings.
typedef struct {
    const Entrants *entrants;
    const PlayerTotals *totals;
    const Pairing *pairings;
    size_t pairing_count, anchor;
    bool is_rated; // whole pairs link every player to the anchor, as they do in the end
    Standing rows[MAX_RATED_PLAYERS]; // strongest first
} Standings;

// Fills the rows from the other members. Without ratings, which are then NaN, points rank them.
void standings_rank(Standings *standings);

cJSON *standings_json(const Standings *standings); // an array
void standings_print(const Standings *standings);
