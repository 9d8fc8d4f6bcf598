// A view that is drawn again and again, until what it shows is over or the user stops it.
#pragma once

#include <stdio.h>

#include "cli/args/command.h"

typedef bool (*DrawView)(const Call *call, FILE *out, bool *is_last, Error *error);

// A terminal gets each view in place, cut to its size. Anything else, and --json, gets them in
// turn.
bool watch(const Call *call, double interval, DrawView draw, Error *error);
