// `flipfarm copy`: an independent, checked copy of a run.
#pragma once

#include "farm/runs/run.h"

// Copies a run as it is at one moment, even while it trains. `to` must be new, empty or an earlier
// state of the same run, from before a rewind too. The copy shares no file with the run. Every part
// is checked before it replaces anything, so `to` holds a whole run, the earlier or the new,
// wherever this stops. Returns the copy, open for reading.
Run *run_copy(const char *from, const char *to, const atomic_bool *stop, Error *error);
