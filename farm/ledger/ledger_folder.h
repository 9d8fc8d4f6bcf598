// A folder whose files a ledger accounts for: a run or a match store.
#pragma once

#include "farm/ledger/ledger.h"

typedef struct {
    const char *file;  // the ledger's name in the folder
    const char *table; // has a row, synced, before any other file is written there
    const char *noun;  // for messages: "run"
} LedgerFolder;

// Opens the ledger for writing, and makes it and the folder if need be. A folder that holds other
// files is refused, untouched, unless its ledger has a row in `table`. Whatever an earlier manager
// left in the ledger is synced.
Ledger *ledger_folder_open(const LedgerFolder *kind, const char *folder, Error *error);
