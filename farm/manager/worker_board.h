// The latest state of a manager's workers, posted in its ledger for other processes to read.
#pragma once

#include "farm/manager/farm.h"

typedef struct {
    WorkerReport *reports; // released with free()
    size_t count, capacity;
    double age; // seconds since it was posted
} WorkerBoard;

// Replaces what was posted before.
bool worker_board_post(Ledger *ledger, Farm *farm, Error *error);

// Empty if nothing has been posted. Free board->reports whatever the result.
bool worker_board_read(Ledger *ledger, WorkerBoard *board, Error *error);
