// A clock that stands still while this process does: stopped by a signal, frozen with its container
// or paused with its machine. A stop of any length counts for at most a fifth of a second.
// Threads may share it.
#pragma once

#include "base/error.h"

typedef struct AwakeClock AwakeClock;

AwakeClock *awake_clock_start(Error *error); // it has a thread of its own
void awake_clock_free(AwakeClock *clock);

// Starts at the reading of clock_seconds().
double awake_clock_seconds(AwakeClock *clock);

// All the time that it has left out.
double awake_clock_stopped_seconds(AwakeClock *clock);
