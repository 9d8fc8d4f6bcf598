// A run as users name it: its folder, or FOLDER@ITERATION.
#pragma once

#include "farm/runs/run.h"

typedef struct {
    Path folder;
    int iteration; // RUN_BEST if the name has none
} RunName;

// A name is split only if nothing is called just that, and a run is there before the @.
RunName run_name_parse(const char *name);

// For a net as a player's name gives it: a run or a file, and then any ",settings". A path may hold
// commas, so the longest part that is on disk counts. Returns its length, or 0 if there is none.
size_t run_name_find(const char *player, RunName *name);
