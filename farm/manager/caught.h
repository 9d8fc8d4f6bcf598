// Workers that were caught with a wrong game, in a ledger that keeps their games until they are
// replaced. Such a worker's number is retired: if its name comes back, it gets a new one.
#pragma once

#include "farm/manager/ledger.h"

// Starts as {0}, and is released with caught_free().
typedef struct {
    struct CaughtWorker {
        int64_t number;
        char *name;
    } * items;
    size_t count, capacity;
} CaughtList;

bool caught_add(Ledger *ledger, int64_t worker, Error *error);
bool caught_read(Ledger *ledger, CaughtList *list, Error *error);
bool caught_has(const CaughtList *list, int64_t worker);
void caught_free(CaughtList *list);
