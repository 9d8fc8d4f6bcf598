// The strength of a training recipe, from the ratings of nets that differ only in their seed.
// docs/experiments.md has the method.
#pragma once

#include "farm/stats/ratings.h"

// Players of a scale, one for each seed. Seeds that gave the same net repeat a player.
typedef struct {
    const size_t *players;
    size_t count;
} SeedGroup;

// The standard deviation between the seeds, in Elo, less what the luck of the games explains. NaN
// for a single seed.
double seed_group_spread(const RatingScale *scale, SeedGroup group);

// The mean over all seeds that there could be, with a 95% interval. That of a single seed holds
// only the luck of the games, and so is about one net and not about its recipe.
EloEstimate seed_group_elo(const RatingScale *scale, SeedGroup group);

// The same for the lead of one group over another, in which the anchor has no part.
EloEstimate seed_group_lead(const RatingScale *scale, SeedGroup group, SeedGroup other);

// The 97.5% point of Student's t, for 1 or more degrees of freedom, which need not be whole.
double student_deviate(double freedom);
