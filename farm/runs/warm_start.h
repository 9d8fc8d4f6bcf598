// A run that starts from a trained net takes up the schedule where that net's training left it. A
// blank net's large steps and short average would undo what the net has learned.
#pragma once

#include "farm/runs/settings.h"

// Fills in `from_positions` and `learning_rate` for a new run, unless the user has given them.
// Returns whether `from` names a run, whose ledger then decides. For a weight file, `net` must be
// the file's.
bool warm_start_settle(TrainSettings *settings, const TextList *given);
