// How `train` and `status` show the ratings of a run's nets.
#pragma once

#include "cli/output/json.h"
#include "farm/runs/run.h"

// Appends ", Elo +512±80, doubling +41±15", or as much of that as is known.
void ratings_put_brief(Buffer *line, const Run *run);

void ratings_print(FILE *out, const Run *run);

// Adds `ratings` and `last_doubling`.
void ratings_add_json(cJSON *result, const Run *run);
