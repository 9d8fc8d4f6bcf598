// A sweep's folder:
//
//     sweep.sqlite   its terms, the names of its runs, the rating games and the bill
//     NAME/          an ordinary run, for each combination and seed that it has ever had
//     starts/        a copy of each net of --from
#pragma once

#include "base/file.h"
#include "farm/ledger/ledger.h"
#include "farm/sweep/grid.h"

enum { SWEEP_VERSION = 1 };

bool sweep_exists(const char *folder);

// Writing makes the folder if need be, and shuts out other writers.
Ledger *sweep_open(const char *folder, DatabaseMode mode, Error *error);

// Those of the latest command, for the caller to delete; NULL if there has been none. Besides the
// keys of grid.h, `runs` lists the names of its runs.
bool sweep_read_terms(Ledger *ledger, cJSON **terms, Error *error);

// Gives each run the name of an earlier one with its recipe and limits, or of one whose limits are
// to change, or else a name that is free. `ledger` may be NULL.
bool sweep_name_runs(Ledger *ledger, const char *folder, Grid *grid, Error *error);

// Stores both, through a power cut, and counts the runs of earlier commands that are not among
// them.
bool sweep_save(Ledger *ledger, cJSON *terms, const Grid *grid, size_t *left_out, Error *error);

Path sweep_run_folder(const char *folder, const GridRun *run);

Path sweep_start_file(const char *folder, Hash model);
bool sweep_keep_start(const char *folder, const Model *model, Error *error); // after sweep_save()
