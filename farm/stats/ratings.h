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

// The same fit for a field of any size, with variances in place of intervals.
typedef struct RatingScale RatingScale;

// NULL unless a chain of played matches links every player to the anchor. Borrows `pairings`.
RatingScale *rating_scale_fit(const Pairing *pairings, size_t count, size_t players, size_t anchor);
void rating_scale_free(RatingScale *scale); // accepts NULL

double rating_scale_elo(const RatingScale *scale, size_t player);

typedef struct {
    size_t player;
    double weight;
} RatingTerm;

// How much a weighted sum of ratings varies with the luck of the games, in Elo squared.
double rating_scale_variance(const RatingScale *scale, const RatingTerm *terms, size_t count);

// What one more game between two players would tell: most if they are evenly matched and their
// difference is poorly known.
double rating_scale_worth(const RatingScale *scale, size_t a, size_t b);

// Lowers worths as if these games had been played. The scale's variances then mean nothing.
void rating_scale_expect(RatingScale *scale, size_t a, size_t b, double games);
