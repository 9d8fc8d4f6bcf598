// A run's settings as groups of a command's options.
#pragma once

#include "farm/runs/settings.h"

// `plan` is the offset of a TrainPlan in the command's settings.
// clang-format off
#define TRAIN_SETTING_GROUPS(plan)                                                                 \
    {TRAIN_OPTIONS, (plan) + offsetof(TrainPlan, settings),                                        \
     "Settings, fixed for a run except --sims, --lag, --learners and --uses"},                     \
    {EXPLORATION_OPTIONS, (plan) + offsetof(TrainPlan, settings.exploration), NULL},               \
    {EXPERT_OPTIONS, (plan) + offsetof(TrainPlan, settings.expert),                                \
     "Settings for experts, fixed for a run (see docs/methods.md)"},                               \
    {MCTS_OPTIONS, (plan) + offsetof(TrainPlan, settings.search), NULL}
// clang-format on
