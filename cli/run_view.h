// How `train` and `status` show a run.
#pragma once

#include "cli/json.h"
#include "farm/learn/run.h"

typedef struct {
    char text[160];
} RunText;

// "85% against minimax,depth=4", from the latest evaluation; empty if there is none.
RunText run_strength_text(const Run *run);

cJSON *run_json(const Run *run);

// The counts, the losses, the latest evaluation and the best net's file.
void run_print_summary(const Run *run);
