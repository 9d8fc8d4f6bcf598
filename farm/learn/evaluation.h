// The matches of a run: promotion duels, and evaluations against fixed opponents.
#pragma once

#include "farm/manager/farm.h"
#include "farm/runs/run.h"

typedef struct {
    Run *run;
    Farm *farm;
    Progress progress;
    double *seconds; // grows by the time that the workers spend on the matches
    bool replays;    // its matches were played before
} Examiner;

// Plays the duel of a new net against the best one. Sets the iteration's promotion score, and makes
// it its own best if it passes.
bool exam_promotion(const Examiner *examiner, Model *candidate, Model *best, Iteration *iteration,
                    Error *error);

// Plays and records the matches of the latest net that the run does not have yet.
// `latest` is that net, or NULL to read it from the run.
bool exam_evaluation(const Examiner *examiner, Model *latest, Error *error);

// Plays a recorded evaluation again, with the net of its iteration, and sets its score.
bool exam_repeat_evaluation(const Examiner *examiner, Model *model, Evaluation *evaluation,
                            Error *error);

// Whether exam_evaluation() has nothing left to play.
bool exam_is_evaluated(const Run *run);
