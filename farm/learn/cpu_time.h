// The time that threads have spent on each iteration of a run, summed over all machines.
#pragma once

#include "farm/runs/run.h"

// That of a job's games, as their workers measured it; 0 if the ledger has no such job.
bool cpu_time_of_job(const Run *run, const char *job, double *seconds, Error *error);

// For an iteration that is about to be recorded.
bool cpu_time_put(const Run *run, int iteration, double seconds, Error *error);

// Gives the run's total after each iteration, which is NaN from the first that has no time on.
// `totals` has room for all of them.
bool cpu_time_read(const Run *run, double *totals, Error *error);
