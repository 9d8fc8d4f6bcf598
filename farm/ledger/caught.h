// Workers that were caught with a wrong result. Such a worker's number is retired: if its name
// comes back, it gets a new one, and is a suspect whenever it plays a caught worker's games again.
#pragma once

#include "farm/ledger/ledger.h"

// Starts as {0}, and is released with caught_free().
typedef struct {
    struct CaughtWorker {
        int64_t number;
        char *name;
    } * items;
    size_t count, capacity;
} CaughtList;

// Deletes the worker's games, unless they are kept until others replace them.
bool caught_add(Ledger *ledger, int64_t worker, bool keeps_games, Error *error);

// Gives the index after a job's last game by a caught worker, even if that is replaced; or 0.
bool caught_reach(Ledger *ledger, int64_t job, uint32_t *end, Error *error);

// Adds the workers that have come back, by their new numbers.
bool caught_read_returned(Ledger *ledger, CaughtList *list, Error *error);

bool caught_read(Ledger *ledger, CaughtList *list, Error *error);
bool caught_has(const CaughtList *list, int64_t worker);
void caught_free(CaughtList *list);
