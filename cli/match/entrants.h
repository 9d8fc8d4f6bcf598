// The players of a tournament.
#pragma once

#include "cli/players/players.h"
#include "farm/ledger/ledger.h"
#include "farm/stats/ratings.h"

typedef struct {
    char *typed;
    int iteration;           // -1 unless it is one of a run's checkpoints
    double training_seconds; // the run's total by then
    double training_games;   // NaN if only a store remembers the run
} Entrant;

// Starts as {0}.
typedef struct {
    Entrant items[MAX_RATED_PLAYERS];
    NamedPlayer players[MAX_RATED_PLAYERS]; // in the same order
    size_t count;
    int size;
} Entrants;

// The call's arguments, then `opponents`. A single argument that names a run stands for its kept
// nets and those that --store has of it, newest first. Use entrants_free() whatever the result.
bool entrants_load(const Call *call, const TextList *opponents, Entrants *entrants, Error *error);
void entrants_free(Entrants *entrants);

// Notes them in the ledger of --store, for its reports.
bool entrants_store(const Entrants *entrants, size_t anchor, Ledger *ledger, Error *error);

// By its label, or as it was typed. The settings after a name may be left out if only one player
// then fits.
bool entrants_find(const Entrants *entrants, const char *name, size_t *index, Error *error);
