// Reaching the VM of an experiment's manager, which may mean starting it for a while.
//
// Beside what manager_vm.h names, its record holds `description`, `host_keys`, the `fetched`
// iterations, the `disk_month` and `budget` of the latest plan, and `allowance`: what all starts of
// the VM may cost together, since the rest of the budget is the workers'.
#pragma once

#include "cli/deploy/gce/setup.h"
#include "cloud/deploy/host/manager_host.h"

// It points into itself, so it must stay in its place.
typedef struct {
    const Call *call;
    GceDeployOptions *options;
    ApiSetup api;
    ManagerVm manager;
    cJSON *description;
    GceSetup setup; // of that description
    Path key_file;
    Buffer public_key, host_keys;
    Name address;
    SshTarget target;
    ManagerHost host;
    HostStatus status; // once connected
    Path rental;       // the name of that with which this command started the VM; or empty
} Visit;

typedef enum {
    VISIT_OFFLINE,  // sends nothing, and takes the given options
    VISIT_ANY,      // the given options change the stored ones, if there is a VM
    VISIT_EXISTING, // takes the stored ones
} VisitKind;

// Finds the VM. Use visit_close() whatever the result.
bool visit_open(Visit *visit, const Deployment *deployment, VisitKind kind, Error *error);

// With `stops`, a VM that this command started is stopped, unless another has started it since.
// Returns the command's result, `ok` so far.
bool visit_close(Visit *visit, bool stops, bool ok, Error *error);

bool visit_find_key(Visit *visit, Error *error); // sets `public_key`

// Logs in to a VM that is running, and reads the host's status. It tries for up to `seconds`.
bool visit_connect(Visit *visit, double seconds, Error *error);

// The same for a VM in any state. One that is stopped is started, within the budget.
bool visit_reach(Visit *visit, Error *error);

// Deletes the workers, notes how the run stands if the host tells, and stops the VM.
bool visit_shut_down(Visit *visit, Error *error);
