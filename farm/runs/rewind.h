// Changes to a run's recorded history.
#pragma once

#include "farm/runs/run.h"

// Drops the iterations after `last`, with their evaluations and ratings. The nets that the shorter
// run needs must be on disk, and the trainer's state must be no newer than `last`.
bool rewind_run(Run *run, int last, Error *error);

// Deletes the nets of dropped iterations. It must come before the run writes another, after a stop
// too.
bool rewind_finish(const Run *run, Error *error);

// Whether `earlier` ends with an iteration that `run` has dropped since.
bool rewind_has_dropped(const Run *run, const Run *earlier, bool *dropped, Error *error);

bool rewrite_promotion_score(Run *run, int iteration, double score, Error *error);
bool rewrite_evaluation(Run *run, size_t place, const MatchScore *score, Error *error);
