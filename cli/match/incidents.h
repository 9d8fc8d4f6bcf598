// The faults of a match, and the time that its clocks gave.
#pragma once

#include "cli/output/json.h"
#include "farm/games/match_tally.h"
#include "farm/ledger/job_games.h"

// An engine is broken on a worker if it fails in every game there, of so many.
enum { HOPELESS_GAMES = 10 };

// Failures are faults, but no resignation after a move.
typedef struct {
    int64_t worker; // in the ledger
    uint32_t games, failures;
} WorkerFailures;

// Starts as {0}.
typedef struct {
    cJSON *first_faults;     // an array, or NULL
    double seconds_given[2]; // to the players, over all games
    uint32_t games;
    uint32_t failures[2];
    WorkerFailures *workers;
    size_t worker_count;
} Incidents;

// Replaces what it held.
bool incidents_read(Incidents *incidents, Ledger *ledger, const JobGames *games, Error *error);
void incidents_free(Incidents *incidents);

// Fails, and names the worker, if an engine is broken on one.
bool incidents_check_workers(const Incidents *incidents, Ledger *ledger, Error *error);

// Deletes the games of each worker on which an engine seems broken, since they say only that.
bool incidents_drop_broken(Ledger *ledger, const JobGames *games, uint32_t *dropped, Error *error);

cJSON *incidents_json(const Incidents *incidents, const MatchCounts *counts); // `faults`

cJSON *faults_json(const uint64_t faults[FAULT_KINDS]); // a count for each kind

// Appends, say, "3 (2 crash, 1 time)".
void faults_format(const uint64_t faults[FAULT_KINDS], Buffer *text);

// Lines for a readable result, if there were faults.
void incidents_print(const Incidents *incidents, const MatchCounts *counts);
