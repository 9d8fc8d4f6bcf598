// What the `cloud` commands print.
#pragma once

#include "cli/args/command.h"
#include "cli/gce/plan_view.h"
#include "cloud/gce/change.h"
#include "cloud/gce/instance.h"

// A table, or with --json an object with `vms`, and the cost of any plan.
void gce_print_instances(const Call *call, const InstanceList *list, const RentalPlan *plan);

// The result of --dry-run: the requests that list the scope if `lists`, then those of the changes.
// With a plan, the text has that and only the first request.
bool gce_print_requests(const Call *call, const Scope *scope, bool lists, const ChangeList *changes,
                        const RentalPlan *plan, Error *error);
