// How `train` and `status` show the settings that changed during a run.
#pragma once

#include "base/log.h"
#include "cli/output/json.h"
#include "farm/runs/run.h"

// Tells how the run's settings differ from `before`.
void changes_announce(Log log, const Run *run, const TrainSettings *before);

void changes_print(FILE *out, const Run *run);
cJSON *changes_json(const Run *run);
