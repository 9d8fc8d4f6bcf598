// An iteration's self-play, as a job of the farm.
#pragma once

#include "farm/manager/farm.h"
#include "farm/runs/run.h"

// `model` is the net of run_selfplay_net().
Ticket *selfplay_submit(const Run *run, Farm *farm, int iteration, Model *model);

// As farm_wait(), and notes who played.
bool selfplay_wait(const Run *run, Farm *farm, int iteration, Ticket *ticket, Progress progress,
                   Outcome *outcome, Error *error);
