// The options of `deploy gce`, and the VMs and the manager's settings that follow from them.
#pragma once

#include "base/json.h"
#include "cli/deploy/deploy.h"
#include "cli/gce/manager_options.h"
#include "cli/gce/plan.h"
#include "cloud/deploy/gce/manager_vm.h"
#include "cloud/ssh/options.h"

// What an experiment's description holds, beside the options of `train`.
typedef struct {
    GceOptions gce;
    ManagerOptions manager;
    int threads, ssh_port;
    double lifetime, patience;
} GceSetup;

extern const Option GCE_DEPLOY_OPTIONS[]; // over the rest of a GceSetup

typedef struct {
    DeployOptions deploy;
    GceSetup given;
    SshOptions ssh;
    int fetched_session; // whose end `fetch` has brought; 0 if the run was still going on
} GceDeployOptions;

// The stored description, which may be NULL, with the options that were given.
cJSON *gce_describe(const Call *call, const cJSON *stored);

// It borrows from the description. Use gce_setup_free() whatever the result.
bool gce_setup_read(GceSetup *setup, const cJSON *description, Error *error);
void gce_setup_free(GceSetup *setup);

// Refuses what would need another VM for the manager.
bool gce_setup_check_change(const GceSetup *before, const GceSetup *after, Error *error);

VmSpec gce_workers_spec(const GceSetup *setup);

// The options of the manager's `train` and `cloud retire`. `api` says where Google's services are.
cJSON *gce_train_options(const cJSON *description, const GceSetup *setup, const ManagerVm *manager,
                         const ApiSetup *api, const RentalPlan *plan);
cJSON *gce_retire_options(const ManagerVm *manager, const ApiSetup *api);
