// That a run's training has diverged. It would do so again, so a sweep notes it in the run's
// ledger.
#pragma once

#include "farm/runs/run.h"

// `caught` is divergence_suspects() from before the training.
bool divergence_note(const Run *run, size_t caught, Error *error);

// The number of the run's caught workers. The games of a further one may have been the cause.
size_t divergence_suspects(const Run *run);

// The iteration that diverged, or 0: also if the run has since gone on, been given a limit that it
// has reached, or lost a worker's games.
int divergence_iteration(const Run *run);

bool divergence_leaves_work(const Run *run); // loop_needs_workers(), unless it has diverged
