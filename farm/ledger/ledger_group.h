// The ledgers of one farm. The main one numbers the workers and knows which were caught. Each other
// has numbers of its own, so that it stands alone, and is told of every catch. Threads may share
// it.
#pragma once

#include "farm/ledger/ledger.h"

typedef struct LedgerGroup LedgerGroup;

LedgerGroup *ledger_group_new(Ledger *main);
void ledger_group_free(LedgerGroup *group);

// The ledger first learns of the catches that it has missed. It is borrowed until it leaves.
bool ledger_group_join(LedgerGroup *group, Ledger *ledger, Error *error);
void ledger_group_leave(LedgerGroup *group, Ledger *ledger);

// As caught_add() on the main ledger. The others keep the worker's games.
bool ledger_group_catch(LedgerGroup *group, int64_t worker, bool keeps_games, Error *error);

// Tells a ledger, once each, of the catches in `main` of workers that it knows by name.
bool ledger_follow_catches(Ledger *main, Ledger *ledger, Error *error);

// Changes a worker's number in `from` to that in `to`, or to 0 if it has been caught.
bool ledger_translate_worker(Ledger *from, Ledger *to, int64_t *worker, Error *error);
