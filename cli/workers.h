// The farm that --worker and --evaluator describe.
#pragma once

#include "cli/command.h"
#include "cli/json.h"
#include "farm/manager/farm.h"

// Checks the names and the evaluator and starts nothing, for use before any file is made.
bool workers_check(const Call *call, Error *error);

// Ends with farm_close(). The farm logs to the call's console and obeys its stop flag.
Farm *workers_open(const Call *call, Ledger *ledger, Error *error);

// The value of a result's `workers` key.
cJSON *workers_json(Farm *farm);
cJSON *worker_reports_json(const WorkerReport *reports, size_t count);
