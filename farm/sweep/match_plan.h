// Which nets of several runs meet, so that all of them get on one scale. Matches are planned in
// rounds, each from the results so far, and a net that has had its games asks for no more. No I/O.
#pragma once

#include <stdbool.h>

#include "farm/stats/ratings.h"

typedef struct {
    bool is_final; // of a run; these get the most games
    size_t next;   // a later net of its run, or for a final net the one that is rated 0
} Entrant;

// Starts as {0} but for `most_games`, and is released with match_plan_free().
typedef struct {
    uint32_t most_games; // of any two nets; more would repeat earlier ones, and tell nothing new
    Pairing *pairings; // `first` has asked for the match; no games in the score until it is played
    struct PlannedMatch {
        uint32_t games;
        int number; // tells the matches of the same two nets apart
    } * matches;
    size_t count;
} MatchPlan;

void match_plan_add(MatchPlan *plan, Pairing pairing, struct PlannedMatch match);
void match_plan_free(MatchPlan *plan); // leaves it without matches, and ready for new ones

// The first match without a result, or `count`.
size_t match_plan_next(const MatchPlan *plan, size_t from);

// Adds a round to a plan whose matches have all been played, or nothing once the ratings are
// complete. Entrant 0 is rated 0. Each final net asks for `games` in all, and others for fewer,
// as long as it has an opponent left.
void match_plan_extend(MatchPlan *plan, const Entrant *entrants, size_t count, uint32_t games);

// About how many games are left to play, in this round and in later ones.
uint64_t match_plan_games_left(const MatchPlan *plan, const Entrant *entrants, size_t count,
                               uint32_t games);
