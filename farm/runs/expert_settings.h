// The constants of training that an expert may change. docs/methods.md explains them.
#pragma once

#include "base/option.h"

typedef struct {
    double lambda;
    double value_weight; // 0 leaves it to the kind of net
    double table_rate;
    double window_share, average_share;
    double decay_positions;
    double warming_games, deepening_games;
    int most_sims;

    // Of several learners.
    double learner_root; // 0 leaves it to training_schedule.h
    double learner_boost;
    double rare_divisor, common_uses, common_divisor;
    double momentum_power, momentum;
    int gentle_start, lag_start;
} ExpertSettings;

extern const Option EXPERT_OPTIONS[];
