// What follows a run's progress: its games, self-play, learners, lag, batch and learning rate. None
// of them depends on the farm or on the run's limits, so a longer run passes through the weights of
// a shorter one. `settings` are those of the iteration.
#pragma once

#include "farm/runs/settings.h"

enum { USUAL_LEARNERS = 16 }; // the most that a run comes to without --learners

uint32_t schedule_games(const TrainSettings *settings, int iteration);

// `settings` with the simulations and the temperature that suit a run after so many games.
TrainSettings schedule_selfplay(TrainSettings settings, uint64_t games);

// With 1, the trainer learns in the manager, from the window.
int schedule_learners(const TrainSettings *settings, int iteration);

// The lag that an iteration asks for. run_lag() gives the one that it gets.
int schedule_lag(const TrainSettings *settings, int iteration);

// For one trainer, once the run has this many positions of its own.
int schedule_batch(const TrainSettings *settings, uint64_t positions);
double schedule_rate(const TrainSettings *settings, uint64_t positions);

// For several learners.
Round schedule_round(const TrainSettings *settings, int iteration, uint64_t positions);
float schedule_maturity(const TrainSettings *settings, int iteration); // see Merge
