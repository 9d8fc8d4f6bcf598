// The only authority on which games have been played: one row for each game of each job.
#pragma once

#include "farm/ledger/database.h"
#include "farm/ledger/manager_presence.h"
#include "farm/play/record.h"

enum { LEDGER_VERSION = 1 };

typedef struct Ledger Ledger;

// A NULL path gives a temporary ledger. Only one process can have a ledger open for writing: the
// next is refused with ERROR_INPUT, as is a file that is no ledger or has a later version.
Ledger *ledger_open(const char *path, DatabaseMode mode, Error *error);
void ledger_close(Ledger *ledger);

// For tables that others keep in the same file.
Database *ledger_database(Ledger *ledger);

// The writer says that it has posted its workers. Readers ask what the writer is doing.
void ledger_show_running(Ledger *ledger);
Presence ledger_presence(const Ledger *ledger);

typedef bool (*GameVisitor)(void *context, const GameRecord *record, Error *error);

// Visits the first `count` games of a job in index order. It fails if one is missing.
bool ledger_each_game(Ledger *ledger, const char *job, uint32_t count, GameVisitor visit,
                      void *context, Error *error);

// Deletes a job and its games, if it is there; later games reuse the space.
bool ledger_drop_job(Ledger *ledger, const char *job, Error *error);

// The rest is for the manager, which knows jobs and workers by their numbers in the ledger.

typedef struct {
    uint32_t index;
    int64_t worker;
    TaskCost cost;
    const void *record; // encoded
    size_t size;
} StoredResult;

typedef bool (*StoredVisitor)(void *context, const StoredResult *game, Error *error);

// Finds or makes the job of this name. One with another identity is dropped first.
bool ledger_open_job(Ledger *ledger, const char *name, Hash identity, int64_t *job, Error *error);
bool ledger_worker(Ledger *ledger, const char *name, int64_t *worker, Error *error);

// Replaces any game with that index. Put many in one transaction: the commit is what costs.
bool ledger_put_result(Ledger *ledger, int64_t job, const StoredResult *game, Error *error);

// Visits in order whichever games from `first` to `end` - 1 are stored. Other threads can use the
// ledger while `visit` runs.
bool ledger_each_stored(Ledger *ledger, int64_t job, uint32_t first, uint32_t end,
                        StoredVisitor visit, void *context, Error *error);

// The same by the job's name, from game 0.
bool ledger_each_stored_of(Ledger *ledger, const char *job, uint32_t count, StoredVisitor visit,
                           void *context, Error *error);

// These delete the games that one worker played, of a job or of all.
bool ledger_drop_results_of(Ledger *ledger, int64_t job, int64_t worker, Error *error);
bool ledger_drop_all_results_of(Ledger *ledger, int64_t worker, Error *error);
