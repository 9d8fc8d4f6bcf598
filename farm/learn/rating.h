// The matches that rate a run's nets against each other. They are played while the loop goes on.
#pragma once

#include "base/log.h"
#include "farm/learn/evaluation.h"

// Starts as {0}, but for the fields of the first group.
typedef struct {
    Log log;
    void (*revised)(void *context); // recorded ratings were dropped or corrected; may be NULL
    void *context;

    struct RatingJobs *jobs; // of the rating that lacks its result, once they are submitted
    bool checked;            // for the games of caught workers, when the farm had this many:
    size_t catches;
} Rater;

// Call it after each iteration, and before the first when a run goes on. It records the results
// that are due and submits the latest net's matches if it is to be rated. If the run ends with this
// iteration, which `last` says, it waits for them.
bool rating_advance(Rater *rater, const EvaluationSetup *setup, bool last, Error *error);

// Cancels the matches in hand. Their recorded games stay for the next rating_advance().
void rating_cancel(Rater *rater);

// Whether rating_advance() has nothing left to play for a run that has ended.
bool rating_is_complete(const Run *run);
