// Several runs on one scale, for `sweep` and `report`: getting them there, and showing the result.
#pragma once

#include "cli/workers/workers.h"
#include "farm/sweep/rating_games.h"

// --rating-games, for an int that is 0 unless it is given.
extern const Option RATING_GAMES_OPTIONS[];

// Starts as {0} but for the call, and is released with comparison_free().
typedef struct {
    const Call *call;
    Field field;
    RatingGames rating;
} Comparison;

void comparison_free(Comparison *comparison);

bool comparison_add(Comparison *comparison, const char *folder, Error *error);

// After the runs have been added. The ledger, which has the rating games, is open for writing.
bool comparison_load(Comparison *comparison, Ledger *ledger, int games, Error *error);

// Plays what is missing, with a progress line. The workers must be on the same ledger.
bool comparison_play(Comparison *comparison, Workers *workers, Error *error);

// Once the ratings are complete: `scale`, `varied`, `shared_settings` and `variants`, strongest
// first, as docs/experiments.md describes them. The names in `axes`, which may be NULL, count as
// varied even with a single value.
cJSON *comparison_json(const Comparison *comparison, const cJSON *axes);

void comparison_print(const cJSON *result);
