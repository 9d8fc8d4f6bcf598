// How `train` and `status` show what caught workers have done to a run.
#pragma once

#include "cli/json.h"
#include "farm/learn/run.h"

// Adds `caught_workers`, `iterations_to_replay` and `affected_iterations`.
void doubts_add_json(cJSON *result, const Run *run);

// Prints nothing unless a worker was caught.
void doubts_print(FILE *out, const Run *run);
