// What a sweep is asked for, and the runs that this makes. No I/O.
#pragma once

#include "base/json.h"
#include "farm/runs/settings.h"

enum { MAX_SWEEP_RUNS = 100 }; // also of one comparison

// A sweep's terms are a JSON object, which is how it stores them:
//
//     options      a text for each option of PLAN_PARTS that was given
//     vary         a list of texts for each option that varies, in which "default" leaves it out
//     overridden   earlier options, which come back once no axis takes their place
//     seeds        how many, from --seed on
cJSON *grid_terms_new(void);

// Sets each option that is `given` to its value in `plan`.
void grid_set_options(cJSON *terms, const TrainPlan *plan, const TextList *given);

bool grid_mentions(const cJSON *terms, const char *option); // as given or as varied
bool grid_is_limit(const char *option);                     // --time or --iterations

// Takes NAME=A,B,C.
bool grid_add_axis(cJSON *terms, const char *text, Error *error);

// Fills what the terms leave out from those of an earlier command. Refuses another value for a
// setting that all earlier runs share, and terms that have lost their limit.
bool grid_inherit(cJSON *terms, const cJSON *earlier, Error *error);

typedef struct {
    TrainPlan plan; // its texts are those of the terms, or `net`
    KindName net;
    TextList given; // the names of its options
    Buffer recipe;  // equal for runs that differ in nothing but --time and --iterations
    Buffer name;    // for its folder, such as sims-40_seed-2
} GridRun;

bool grid_run_has_limits(const GridRun *run, double time, int iterations);

// Starts as {0}. Every combination with the first seed, then with the second, and so on.
typedef struct {
    GridRun *runs;
    size_t count;
    bool varies_limit;
} Grid;

// The terms must outlive the grid. Free it whatever the result.
bool grid_expand(Grid *grid, const cJSON *terms, Error *error);
void grid_free(Grid *grid);
