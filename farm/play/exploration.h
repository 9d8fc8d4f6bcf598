// The user's side of a job's Exploration, shared by every command that plays episodes.
#pragma once

#include "base/option.h"
#include "farm/play/job.h"

typedef struct {
    double opening_share;
    double random_share;
    double temperature;
    int temperature_moves;
} ExplorationOptions;

extern const Option EXPLORATION_OPTIONS[];

Exploration exploration_from(const ExplorationOptions *options, int size);
