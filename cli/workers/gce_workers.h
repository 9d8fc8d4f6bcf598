// --worker gce://, and the VMs that --vms adds to it.
#pragma once

#include "cli/gce/plan.h"
#include "cli/workers/worker_set.h"

#define GCE_PREFIX "gce://"

bool gce_worker_check(const Call *call, const char *address, Error *error);
bool gce_worker_add(Workers *workers, const char *address, Error *error);

// That --vms, if given, has exactly one place for its VMs, and that what needs it has it.
bool gce_check_vms(const Call *call, Error *error);

// With --vms: finds the price, and checks and shows the plan, on standard output for --dry-run.
bool gce_plan_vms(const Call *call, const RentalJob *job, Error *error);
