// `evaluate --positions`: a player against exact solutions.
#pragma once

#include "cli/args/command.h"

typedef struct {
    const char *file;
    int solve_empties;
    int limit;
    bool skip_bad; // not in the table: `evaluate` has the option among those of matches
} PositionOptions;

extern const Option position_options[];

// Grades the call's player and prints the result.
bool positions_evaluate(const Call *call, const PositionOptions *options, Error *error);
