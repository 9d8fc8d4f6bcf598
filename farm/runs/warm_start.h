// A run that starts from a trained net takes up the schedule where that net's training left it. A
// blank net's large steps and short average would undo what the net has learned.
#pragma once

#include "farm/runs/settings.h"

// How far the net of --from has come. {0} for a weight file, which does not say.
typedef struct {
    bool is_run;
    double positions, rate;
} WarmSource;

WarmSource warm_source_read(const char *from);

// Fills in `from_positions` and `learning_rate` for a new run, unless the user has given them. For
// a weight file, `net` must be the file's.
void warm_start_settle(TrainSettings *settings, WarmSource source, const TextList *given);
