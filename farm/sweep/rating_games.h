// The matches that put a field on one scale, as a ledger keeps them and a farm plays them. A match
// is known by the weights of its nets, so it serves every later field that has both. Every net
// plays with a player's default settings, whatever those of its run.
#pragma once

#include "farm/manager/farm.h"
#include "farm/sweep/field.h"

enum {
    USUAL_RATING_GAMES = 1000,
    MAX_RATING_GAMES = 10000, // and so many openings last for two nets that only meet each other
};

typedef struct {
    Ledger *ledger; // open for writing
    const Field *field;
    uint32_t games; // that each final net asks for
    const atomic_bool *stop;
    MatchPlan plan; // starts as {0}, and the caller frees it
} RatingGames;

// Adds the matches that go on from those in `to`, without their games. `from` may be read-only.
bool rating_games_copy(Ledger *from, Ledger *to, Error *error);

// Reads the field's matches anew, or starts over if a result rests on a caught worker. If all have
// been played, it plans the next round. The ratings are complete once that adds nothing.
bool rating_games_load(RatingGames *rating, Error *error);
bool rating_games_are_complete(const RatingGames *rating);
uint64_t rating_games_left(const RatingGames *rating); // roughly

// After rating_games_load(), plays until the ratings are complete. The farm is on the same ledger.
bool rating_games_play(RatingGames *rating, Farm *farm, Progress progress, Error *error);
