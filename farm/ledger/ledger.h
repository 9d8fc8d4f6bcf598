// The only authority on which tasks have been run: one row for the result of each task of each job.
// Their table is named `games`, whatever their kind.
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "farm/ledger/database.h"
#include "farm/ledger/manager_presence.h"
#include "farm/task_cost.h"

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

bool ledger_named_job(Ledger *ledger, const char *name, int64_t *job, Error *error); // or gives 0

// Deletes a job and its results, if it is there; later ones reuse the space.
bool ledger_drop_job(Ledger *ledger, const char *job, Error *error);

// The rest is for the manager, which knows jobs and workers by their numbers in the ledger.

typedef struct {
    uint32_t index;
    int64_t worker;
    TaskCost cost;
    const void *record; // encoded
    size_t size;
} StoredResult;

typedef bool (*StoredVisitor)(void *context, const StoredResult *result, Error *error);

// Gives 0 unless there is a job of this name and identity.
bool ledger_find_job(Ledger *ledger, const char *name, Hash identity, int64_t *job, Error *error);

// Finds or makes the job of this name. One with another identity is dropped first.
bool ledger_open_job(Ledger *ledger, const char *name, Hash identity, int64_t *job, Error *error);
bool ledger_worker(Ledger *ledger, const char *name, int64_t *worker, Error *error);

// Replaces any result with that index. Put many in one transaction: the commit is what costs.
bool ledger_put_result(Ledger *ledger, int64_t job, const StoredResult *result, Error *error);

// Visits in order whichever results from `first` to `end` - 1 are stored. Other threads can use the
// ledger while `visit` runs.
bool ledger_each_stored(Ledger *ledger, int64_t job, uint32_t first, uint32_t end,
                        StoredVisitor visit, void *context, Error *error);

// The same by the job's name, from task 0.
bool ledger_each_stored_of(Ledger *ledger, const char *job, uint32_t count, StoredVisitor visit,
                           void *context, Error *error);

bool ledger_worker_name(Ledger *ledger, int64_t worker, Buffer *name, Error *error); // appends it

bool ledger_drop_part(Ledger *ledger, int64_t job, int64_t worker, Error *error); // its results

// Deletes one worker's results, of all jobs.
bool ledger_drop_results_of(Ledger *ledger, int64_t worker, Error *error);
