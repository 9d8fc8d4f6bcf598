// The data of a report on several runs, or on a sweep.
#pragma once

#include "base/json.h"
#include "cli/args/command.h"

typedef struct {
    int games;         // as --rating-games; 0 if it is not given
    const char *store; // the folder that keeps the rating games, or NULL
} RatingOptions;

// The call's arguments are runs and sweeps, and none of them is changed. It plays the rating games
// that are missing. After a dry run, which prints its plan, *data is NULL.
bool report_several(const Call *call, const RatingOptions *options, cJSON **data, Error *error);
