// The state of a manager's workers, posted in its ledger for other processes to read.
#pragma once

#include "farm/manager/farm.h"

// The manager's side. It starts with a ledger and a farm, and zeros.
typedef struct {
    Ledger *ledger;
    Farm *farm;
    double posted; // the clock's reading; 0 before the first time
} WorkerPoster;

// Replaces what was posted before; the first post adds an earlier manager's to the totals. A
// failure is ignored: only onlookers need the board, and a ledger in trouble fails the job anyway.
void worker_status_post(WorkerPoster *poster);
void worker_status_refresh(WorkerPoster *poster); // posts, but at most once a second

// Starts as {0}.
typedef struct {
    WorkerReport *reports; // released with free()
    size_t count, capacity;
    double age; // seconds since it was posted
} WorkerStatus;

// The latest manager's workers, if it has posted. Free board->reports whatever the result.
bool worker_status_read(Ledger *ledger, WorkerStatus *board, Error *error);

// The same, with the games and failures under all earlier managers added. A worker that only they
// had is "gone".
bool worker_status_read_totals(Ledger *ledger, WorkerStatus *board, Error *error);

// The report of that name, which is added as "gone" if it is missing.
WorkerReport *worker_status_entry(WorkerStatus *board, const char *name);
