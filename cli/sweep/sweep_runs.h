// The runs of a sweep on disk: checking them all before anything changes, and then beginning them.
#pragma once

#include "cli/runs/new_run.h"
#include "farm/sweep/sweep_folder.h"

// Starts as {0} but for the fields of the first group, and is released with sweep_runs_free().
typedef struct {
    const Call *call;
    const char *folder;
    TrainerOptions trainer;
    cJSON *terms; // gains `starts`, with the hash and the history of each net of --from

    Grid grid;
    Path *folders;       // by run, as are the starts
    NamedPlayer *starts; // of new runs with --from
    size_t unfinished;
    double seconds_left; // summed over the runs; NaN unless all have a limit of time
    bool has_time_limit; // some run has
} SweepRuns;

// Changes no file. `ledger` is the sweep's, or NULL if it has none yet.
bool sweep_runs_check(SweepRuns *runs, Ledger *ledger, Error *error);

// Stores the terms, begins the new runs, and gives the others their new limits.
bool sweep_runs_begin(SweepRuns *runs, Ledger *ledger, Error *error);

void sweep_runs_free(SweepRuns *runs);
