// The VM of a deployed manager. It is stopped, never deleted, at the end of each lifetime.
//
// All that another machine needs is kept on the VM itself: the experiment's record in its metadata,
// and how its run ended in a label, which unlike metadata the manager may set.
#pragma once

#include "cloud/deploy/gce/manager_rental.h"
#include "cloud/gce/change.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/vm_spec.h"

// A label of the workers, whose value is the record's `id`.
#define DEPLOYMENT_KEY "flipfarm-deployment"

// The caller sets the first four fields, and zeroes the rest. Each function that changes the VM
// also reads it anew.
typedef struct {
    Api *api;
    Scope place;      // a project and zones
    const char *name; // of the experiment
    const atomic_bool *stop;

    cJSON *resource; // NULL if there is no such VM
    Instance vm;
    cJSON *record;        // `id`, `zones` of the workers, `session`, and whatever the caller adds
    ManagerRental rental; // a part of the record
} ManagerVm;

// It is sought in those zones, and then in all the others.
bool manager_vm_find(ManagerVm *manager, Error *error);
void manager_vm_free(ManagerVm *manager);

// The part of manager_vm_find() that takes in one page, of a zone's list or, with a NULL zone, of
// all.
bool manager_vm_take_page(ManagerVm *manager, const Name *zone, const cJSON *page, Error *error);

bool manager_vm_is_stopped(const ManagerVm *manager);
Rental *manager_vm_latest_rental(const ManagerVm *manager); // a VM that exists has one

typedef struct {
    double seconds; // from now
    double price;
} Lifetime;

// The request that creates it, with a new rental in the record.
Change manager_vm_plan(ManagerVm *manager, const VmSpec *spec, const Scope *labelled,
                       const char *account, Lifetime lifetime);
bool manager_vm_create(ManagerVm *manager, const VmSpec *spec, const Scope *labelled,
                       const char *account, Lifetime lifetime, Error *error);

// Stores the record. `boot_script` replaces the VM's startup script, unless it is NULL.
bool manager_vm_save(ManagerVm *manager, const char *boot_script, Error *error);

// Whether this key may log in, and letting it.
bool manager_vm_admits(const ManagerVm *manager, const char *user, const char *public_key);
bool manager_vm_admit(ManagerVm *manager, const char *user, const char *public_key, Error *error);

// Starts a stopped VM with a new rental, whose name it gives, and with no startup script.
bool manager_vm_start(ManagerVm *manager, Lifetime lifetime, Path *rental, Error *error);

// These three go on after Ctrl-C, since they end a bill.
bool manager_vm_stop(ManagerVm *manager, Error *error);
bool manager_vm_delete(ManagerVm *manager, Error *error);
bool manager_vm_delete_workers(ManagerVm *manager, Error *error);

bool manager_vm_list_workers(const ManagerVm *manager, InstanceList *list, Error *error);

// How a run stood when its workers were gone.
typedef struct {
    char state[16]; // "finished", "spent", "failed" or "stopped"
    int iterations;
    Spending workers;
} RunEnd;

// From the state of manager.sh, and whether the run has reached its own limit.
void run_end_set_state(RunEnd *end, const char *state, bool is_finished);

// It holds until the record's `session` changes.
bool manager_vm_note_end(ManagerVm *manager, const RunEnd *end, Error *error);
bool manager_vm_read_end(const ManagerVm *manager, RunEnd *end);
