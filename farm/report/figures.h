// The named numbers of a run's history, which the metrics files and the report both show.
#pragma once

#include "base/json.h"
#include "farm/runs/run.h"

enum { MAX_FIGURES = 12 };

typedef struct {
    const char *key;   // in JSON
    const char *group; // in TensorBoard; NULL for an evaluation's, which go by their opponent
    double value;      // not finite if there is none
} Figure;

// Of one iteration, evaluation or rating.
typedef struct {
    const char *event; // which of those
    const Iteration *iteration;
    const char *opponent;          // NULL unless it is an evaluation
    Figure items[MAX_FIGURES + 1]; // they end with {0}
} Figures;

Figures figures_of_iteration(const Run *run, size_t number); // from 1
Figures figures_of_evaluation(const Run *run, size_t index);
Figures figures_of_rating(const Run *run, size_t index);

// With `event`, `iteration`, `time`, `seconds` and any `opponent` before them.
cJSON *figures_json(const Figures *figures);
