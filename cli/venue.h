// Where a command other than `train` plays its jobs: a farm over a temporary ledger, or over that
// of --store.
#pragma once

#include "base/file.h"
#include "cli/players.h"
#include "cli/workers.h"
#include "engine/formats/game_file.h"
#include "farm/manager/worker_board.h"

// Starts as {0}.
typedef struct {
    const Call *call;
    const char *store; // the folder, or NULL
    HashText job_name; // of the latest match in it
    Ledger *ledger;
    Workers *hired;
    Farm *farm; // theirs
    WorkerPoster poster;
    const char *out_path;
    GameWriter *out;       // open between the games only if it is a pipe or a device
    WorkerReport *workers; // after venue_play(), with the games of that job alone
    size_t worker_count;
} Venue;

// `out_path`, which may be NULL, is tried now, so that no game is played in vain.
// Use venue_finish() whatever the result.
bool venue_open(Venue *venue, const Call *call, const char *out_path, Error *error);

// Closes it, with the result of workers_finish().
bool venue_finish(Venue *venue, bool ok, Error *error);

// Plays the order with a progress line that starts with `label`.
bool venue_play(Venue *venue, const Order *order, const char *label, Outcome *outcome,
                Error *error);

// Puts the order's games to a writer in index order, with the names of its job's players.
bool venue_write(const Venue *venue, const Order *order, const char *const names[2],
                 GameWriter *writer, Error *error);

// Writes the order's games to `out_path`, if there is one, in index order and in the format of
// its ending. `players` are those of the order's job, for their names.
bool venue_save(Venue *venue, const Order *order, const NamedPlayer *players, Error *error);

// The last line of a readable result.
void print_digest(const Job *job, const Outcome *outcome);

typedef struct {
    char text[64];
} EloText;

EloText elo_text(const MatchScore *score); // "+56 [+28, +83]"
