// Our side of manager.sh, which keeps an experiment's manager on a host that has only sshd.
#pragma once

#include "base/json.h"
#include "cloud/deploy/target.h"
#include "cloud/ssh/scripts/remote.h"

typedef struct {
    RemoteHost remote;
    const char *name; // of the experiment
    Log log;
} ManagerHost;

// Starts as {0}. The texts are empty, and the objects NULL, for what the host lacks.
typedef struct {
    Buffer printed; // that the texts point into
    const char *system, *program;
    const char *state; // "running", "finished", "failed" or "stopped"
    const char *hook;  // what starts the manager after a boot, or "none"
    const char *key;   // the manager's public key
    const char *error; // the latest that it has logged
    const char *text;  // of `flipfarm status`
    int restarts;
    bool is_active; // a manager runs, or is retiring its VM
    bool retires;
    cJSON *description;
    cJSON *run; // of `flipfarm status --json`
} HostStatus;

// Takes over `printed`, and replaces what `status` held.
void host_status_parse(HostStatus *status, Buffer printed);
void host_status_free(HostStatus *status);
bool host_is_training(const HostStatus *status);

// Adds the manager, without its name, and the run as `run` and as text.
void host_status_report(const HostStatus *status, ContainerList *containers, DeployReport *report);

bool manager_host_status(const ManagerHost *host, HostStatus *status, Error *error);

// One of the script's actions, with its arguments: WORDS("logs", "follow").
bool manager_host_run(const ManagerHost *host, const char *const *words, RemoteCall call,
                      Error *error);

// Makes the folder, and if `with_key` the manager's key, and reads the status anew. It refuses a
// host that this program cannot run on.
bool manager_host_prepare(const ManagerHost *host, bool with_key, HostStatus *status, Error *error);

// A manager that is training takes only the seed that it began from. If there is such a manager,
// this asks it, before anything is stopped, and sets *seed to NULL.
bool manager_host_offer_seed(const ManagerHost *host, const HostStatus *status, FILE **seed,
                             Error *error);

// Stops any manager, uploads this program unless the host has it, and plants any seed. The files of
// --worker-program go along, and are added to the options in `train`.
bool manager_host_install(const ManagerHost *host, const HostStatus *status, FILE *seed,
                          cJSON *train, Error *error);

bool manager_host_put(const ManagerHost *host, const char *file, const cJSON *object, Error *error);

// Waits until a worker plays or the run has ended. A manager that fails first is stopped.
// `hook` is "any", or the name of something else that runs the script's `supervise` after a boot.
bool manager_host_start(const ManagerHost *host, const char *hook, Error *error);

// A script for root that does so, as `user`.
void manager_host_put_boot_script(const char *name, const char *user, Buffer *script);
