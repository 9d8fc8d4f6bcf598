// The only authority on which games have been played: one row for each game of each job.
#pragma once

#include "farm/manager/database.h"
#include "farm/play/record.h"

enum { LEDGER_VERSION = 1 };

typedef struct Ledger Ledger;

// A NULL path gives a temporary ledger. Only one process can have a ledger open for writing: the
// next is refused with ERROR_INPUT, as is a file that is no ledger or has a later version.
Ledger *ledger_open(const char *path, DatabaseMode mode, Error *error);
void ledger_close(Ledger *ledger);

// For tables that others keep in the same file.
Database *ledger_database(Ledger *ledger);

typedef bool (*GameVisitor)(void *context, const GameRecord *record, Error *error);

// Visits the first `count` games of a job in index order. It fails if one is missing.
bool ledger_each_game(Ledger *ledger, const char *job, uint32_t count, GameVisitor visit,
                      void *context, Error *error);

// Deletes a job and its games, if it is there; later games reuse the space.
bool ledger_drop_job(Ledger *ledger, const char *job, Error *error);
