// The nets of a run that were rated against each other, as its ledger holds them.
#pragma once

#include <stddef.h>

#include "farm/ledger/database.h"
#include "farm/stats/match.h"

enum {
    RATING_MATCHES = 2,
    RATED_NETS_KEPT = 4, // the newest, and the three that it may play
};

typedef struct {
    int opponent;     // the iteration of an earlier rated net
    uint32_t games;   // planned; a small board may lack the openings
    MatchScore score; // only its pairs are stored
} RatingMatch;

// Its numbers come from the matches up to its own, so later ones never change them.
typedef struct {
    int iteration;
    // Newest opponent first, and the last is the nearest to half its games. The first net has none.
    RatingMatch matches[RATING_MATCHES];
    int match_count;
    // How many iterations and evaluations were recorded before its result; 0 until it has one.
    size_t place;
    EloEstimate elo;      // over the first rated net
    EloEstimate doubling; // the gain from the last doubling of games; NaN if it is not known
    bool doubtful;        // a caught worker played in its matches
} RatedNet;

// Oldest first; only the last may lack its result. Starts as {0}; `items` is released with free().
typedef struct {
    RatedNet *items;
    size_t count, capacity;
} RatedNets;

// How many have their result.
size_t rated_nets_played(const RatedNets *nets);

// The place of that iteration in `items`, or `count`.
size_t rated_nets_find(const RatedNets *nets, int iteration);

// Whether pruning must spare the net of that iteration.
bool rated_nets_keep(const RatedNets *nets, int iteration);

// Reads those of the iterations up to `latest`.
bool rated_nets_read(Database *database, int latest, RatedNets *nets, Error *error);

// Brings `doubtful` up to date.
bool rated_nets_find_doubts(Database *database, RatedNets *nets, Error *error);

// The calls below are for use in a transaction.

// Stores a net that is newer than all others, or replaces the one of its iteration.
bool rated_nets_put(Database *database, RatedNets *nets, const RatedNet *net, Error *error);

// Notes who played the match of a stored net, which is the ledger's job of that name.
bool rated_nets_note_workers(Database *database, int iteration, int opponent, const char *job,
                             Error *error);

// Drops the nets after `last`, and lowers each `place` to at most `most_place`.
bool rated_nets_cut(Database *database, RatedNets *nets, int last, size_t most_place, Error *error);
