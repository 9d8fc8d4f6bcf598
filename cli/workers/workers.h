// The farm that --worker and --evaluator describe.
#pragma once

#include "cli/gce/plan.h"
#include "cli/output/json.h"
#include "cli/workers/worker_options.h"
#include "farm/manager/farm.h"

typedef struct Workers Workers;

// A kind of --worker. Both functions get what follows the prefix. `check` starts nothing. Both are
// NULL for a kind whose workers are handled together.
typedef struct {
    const char *prefix;
    const char *form;    // for messages
    const char *meaning; // for the man page
    bool (*check)(const Call *call, const char *address, Error *error);
    bool (*add)(Workers *workers, const char *address, Error *error);
} WorkerKind;

const WorkerKind *worker_kind_at(size_t index); // NULL past the last

// For every command. Taken for a path, a worker's URL would name a new folder after its password.
bool workers_refuse_url_arguments(const Call *call, Error *error);

// Checks the names and the evaluator and starts nothing, for use before any file is made.
bool workers_check(const Call *call, Error *error);

// Whether all of them, or any, are threads of this process.
bool workers_are_threads(const Call *call);
bool workers_include_threads(const Call *call);

// With --dry-run, workers_plan() prints the command's result, and nothing may be made or opened.
bool workers_is_dry_run(const Call *call);

// With --vms or --dry-run, call the second before workers_open(). Otherwise it does nothing.
bool workers_need_plan(const Call *call);
bool workers_plan(const Call *call, const RentalJob *job, Error *error);

// The farm logs to the call's console and obeys its stop flag.
Workers *workers_open(const Call *call, Ledger *ledger, Error *error);
Farm *workers_farm(const Workers *workers);

// Stops the transports, then closes the farm, for a command whose result so far is `ok`. It fails
// too if VMs may be left. Accepts NULL.
bool workers_finish(Workers *workers, bool ok, Error *error);

// Deletes the VMs of --vms, so that their bill is whole. workers_finish() reports a failure.
void workers_dismiss_vms(Workers *workers);

// With --vms, these dismiss the VMs, and add their cost to a result or print it.
void workers_add_cost(Workers *workers, cJSON *result);
void workers_print_cost(Workers *workers);

// With --vms and a price, appends ", $1.20" to a progress line.
void workers_put_cost(const Workers *workers, Buffer *line);

// For how long the VMs will stay; INFINITY if nothing limits it.
double workers_seconds_paid(const Workers *workers);

// The value of a result's `workers` key.
cJSON *workers_json(Farm *farm);
cJSON *worker_reports_json(const WorkerReport *reports, size_t count);
