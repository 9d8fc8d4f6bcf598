// A run as users name it: its folder, or FOLDER@ITERATION.
#pragma once

#include "farm/runs/run.h"

typedef struct {
    Path folder;
    int iteration; // RUN_BEST if the name has none
} RunName;

// A name is split only if nothing is called just that, and a run is there before the @.
RunName run_name_parse(const char *name);
