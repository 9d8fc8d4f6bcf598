// Which nets of a run are rated, against which, and in how many games. Only the run's record
// decides, never a clock or the farm.
#pragma once

#include "farm/runs/run.h"

// A net as it plays in every rating, so that one scale lasts through changes of --sims. It never
// solves more than self-play does, which pays for it.
Player rating_player(const Run *run);

// The iteration after which a net's matches are collected. They were queued before that iteration's
// self-play, so the loop finds them done.
int rating_collected_after(const Run *run, const RatedNet *net);

// Whether the latest net is to be rated; `last` if the run ends with it. All earlier ratings must
// have their results. A plan without matches begins a new scale.
bool rating_plan(const Run *run, bool last, RatedNet *net);

// Sets the numbers of run->ratings.items[index] from the matches up to its own.
void rating_fit(Run *run, size_t index);
