// A run's history as JSON Lines and as TensorBoard events. Both files are functions of the ledger,
// so a stop at any moment can leave no gap or repeat in them.
#pragma once

#include "base/log.h"
#include "farm/runs/run.h"

enum { METRICS_VERSION = 1, METRICS_FILES = 2 };

// How much the files are known to hold. Starts as {0}.
typedef struct {
    size_t iterations, evaluations, ratings;
    size_t sizes[METRICS_FILES];
    bool is_failing; // metrics_keep_up() has warned
} Metrics;

// Brings the files up to date. Bytes that are right already are not written again, so whoever
// follows a file sees each entry once. After a failure, the next call tries all of it again.
// A file of lines that holds one of another program is moved aside.
bool metrics_update(Metrics *metrics, const Run *run, Error *error);

// The same while a run trains. It is worth more than its metrics, which can be written later, so a
// failure only gives a warning.
void metrics_keep_up(Metrics *metrics, const Run *run, Log log);
