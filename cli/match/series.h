// The matches of `evaluate` or `tournament`, queued together so that each fills the tail of the
// last.
#pragma once

#include "cli/match/match.h"
#include "farm/stats/ratings.h"

// Of one player, over all its matches.
typedef struct {
    uint64_t faults[FAULT_KINDS];
    double seconds, seconds_given; // of thinking; by its clock, if it has one
} PlayerTotals;

typedef struct Series Series;

struct Series {
    JobSession *session;
    const MatchPlan *plan;
    Pairing *pairings; // of the plan's players; their scores are filled in
    size_t count;
    // Called in order when a match has ended or stopped with some games, and again if those change.
    void (*announce)(const Series *series, size_t index, const Match *match);

    // The result.
    PlayerTotals *totals; // of the plan's players; it starts as zeros, or is NULL
    size_t begun;         // the pairings up to the last that has been played in full or in part
    size_t failed;        // the pairing in which it stopped
    cJSON *matches;       // their duel objects, which the caller frees
};

// A worker that is caught loses its games of earlier matches too, which are then played again.
bool series_play(Series *series, Error *error);
