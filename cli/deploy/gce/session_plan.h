// The plan for one stretch of a deployed run: from `up` until its manager's VM stops.
#pragma once

#include "cli/deploy/gce/visit.h"

// It points into itself and into the visit, so it must stay in its place.
typedef struct {
    RentalPlan rental;
    VmSpec workers, manager;
    Path account;
    Scope labelled; // the place, with the labels of the manager's VM
    Run preview;
    Iteration first;
} SessionPlan;

// The VMs and their prices. With a budget, it fails unless those are known.
bool session_plan_price(SessionPlan *plan, Visit *visit, Error *error);

// The time and the money that are left, given the run so far as `status --json` has it, or NULL.
// The plan borrows from that.
bool session_plan_fit(SessionPlan *plan, const Visit *visit, const cJSON *run, Error *error);

// Enters the plan in the record, and gives the lifetime of the manager's VM from now.
Lifetime session_plan_record(const SessionPlan *plan, Visit *visit);
