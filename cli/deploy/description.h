// What `deploy ssh` and `deploy gce` remember of an experiment: its options as a JSON object, such
// as --config reads. Those that are given again replace the stored ones, and the rest stay.
#pragma once

#include "base/json.h"
#include "cli/deploy/deploy.h"

// A copy of `stored`, which may be NULL, with the options for `train` in its member "train".
cJSON *description_new(const Call *call, const cJSON *stored);

// Adds those options of the table that were given. `fields` holds their values.
void description_add(cJSON *description, const Call *call, const Option *table, const void *fields);

// Sets the fields that the description names. Texts are borrowed from it, and the caller frees
// any lists.
bool description_read(const cJSON *description, const Option *table, void *fields, Error *error);

// The same for options of `train`, such as the `settings` of a run's status.
bool description_read_plan(const cJSON *options, TrainPlan *plan, Error *error);

// Refuses what the manager would, given its run's status, which may be NULL.
bool description_check_run(const cJSON *description, const cJSON *run, Error *error);

// As the result of `render`. It deletes the object.
void description_print(cJSON *object, Buffer *manifest);

// Where an experiment is, so that on this machine its name is enough. NULL if it is not known.
cJSON *place_recall(const char *target, const char *name);
void place_remember(const char *target, const char *name, const cJSON *place, Log log);
void place_forget(const char *target, const char *name);
