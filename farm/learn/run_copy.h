#pragma once

#include "farm/learn/run.h"

// Copies a run as it is at one moment, even while it trains. `to` must be new, empty or an earlier
// state of the same run. Nets never change, so they are hard links where that is possible.
// Returns the copy, open for reading.
Run *run_copy(const char *from, const char *to, Error *error);
