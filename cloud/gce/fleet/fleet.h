// VMs that belong to one command: made at its start, replaced when lost or about to end, and
// deleted at its end. They are entered in a bill, and keep to its budget.
#pragma once

#include "cloud/gce/fleet/account.h"
#include "farm/manager/farm.h"

typedef struct {
    Farm *farm; // hears, under `name`, why VMs cannot be replaced, and is halted when none can be
                // paid for
    const char *name; // borrowed
    ApiSetup api;
    Scope scope; // with a label that no other fleet has: see fleet_add_label()
    VmSpec spec;
    Database *database; // holds the bill
    Terms terms;
    size_t size; // may be 0, which only deletes what an earlier command left
    double poll_seconds;
    Log log;
} FleetSetup;

typedef struct Fleet Fleet;

// The label is the same whenever this user on this machine names the same run folder, so that a
// command finds the VMs of one that was killed. Without a folder, it is random.
bool fleet_add_label(Scope *scope, const char *run_folder, Error *error);

// Reaches no network. The spec's key is copied.
Fleet *fleet_open(const FleetSetup *setup, Error *error);

// Adopts the VMs in the scope that fit the spec, deletes the others, creates the rest, and
// then keeps up their number from a thread. It fails only if it gets none of the VMs that it asks
// for.
bool fleet_start(Fleet *fleet, const atomic_bool *stop, Error *error);

Account *fleet_account(Fleet *fleet); // borrowed

// Deletes the VMs, even after Ctrl-C. Call it once.
bool fleet_stop(Fleet *fleet, Error *error);
void fleet_close(Fleet *fleet); // accepts NULL
