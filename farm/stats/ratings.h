// Maximum-likelihood Elo ratings from the matches of a tournament. docs/methods.md has the
// model, the prior and the intervals.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "farm/stats/match.h"

enum { MAX_RATED_PLAYERS = 100 };

// One match between two different players. Only its whole pairs count.
typedef struct {
    size_t first, second;
    MatchScore score; // from the side of `first`
} Pairing;

// Fills ratings[0..players) with finite differences from the anchor, whose own is exactly 0. False,
// with nothing filled, unless a chain of played matches links every player to the anchor.
bool ratings_fit(const Pairing *pairings, size_t count, size_t players, size_t anchor,
                 EloEstimate *ratings);
