// Making VMs, and taking them back.
#pragma once

#include "cloud/gce/change.h"
#include "cloud/gce/vm_spec.h"

enum { MAX_VMS = 1000 };

// Adds the inserts of `count` VMs with new names, dealt out over the zones.
void provision_plan(const Scope *scope, const VmSpec *spec, size_t count, size_t first_zone,
                    ChangeList *inserts);

// Sets the lifetime of an insert's VM, in seconds.
void provision_set_lifetime(Change *insert, double seconds);

// Runs them. One that finds its zone sold out moves to the next.
void provision_run(Api *api, const Scope *scope, const VmSpec *spec, ChangeList *inserts,
                   const atomic_bool *stop);

// Deletes every VM that these inserts made or may still make, and adds the deletes to `deletes`,
// whose unsent changes go out with them. Nothing but a time-out stops it. If VMs may be left, the
// error names them and the log gives the command that deletes them.
bool provision_undo(Api *api, const Scope *scope, ChangeList *inserts, ChangeList *deletes,
                    Error *error);
