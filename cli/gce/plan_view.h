// How a plan is shown.
#pragma once

#include "cli/args/command.h"
#include "cli/gce/plan.h"

void plan_log(const RentalPlan *plan, Log log); // before a real command spends anything
void plan_add_json(const RentalPlan *plan, cJSON *result);

// As the result of --dry-run.
void plan_print(const RentalPlan *plan, bool json);

// `vm_hours`, `cost` and `budget`, which is 0 for none; and the same as a line of a summary.
void spending_add_json(Spending spending, double budget, cJSON *result);
void spending_put(Buffer *text, Spending spending, double budget);
void spending_print(FILE *out, Spending spending, double budget);
