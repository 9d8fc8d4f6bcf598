// A run at one moment, even while it trains.
#pragma once

#include "farm/runs/run.h"

// A file that is held open, since the run's manager may replace or delete it.
typedef struct {
    Path path;
    int file; // -1 if it is missing
    int iteration;
} HeldFile;

bool held_open(HeldFile *held, Path path, int iteration, Error *error);
void held_close(const HeldFile *held);

// The ledger, and the files that training needs to go on from it.
typedef struct {
    Run *run;
    HeldFile state;
    HeldFile exchanged[2];      // an outside trainer's last files
    HeldFile nets[MAX_LAG + 2]; // the needed ones
    int net_count;
} Snapshot;

// Close it even if this fails.
bool snapshot_take(Snapshot *snapshot, const char *folder, Error *error);
void snapshot_close(Snapshot *snapshot);
