// What a way of running an experiment must do. cli/deploy/deploy.c checks the description, builds
// the image, packs and unpacks runs, and prints; a target only talks to its tool.
#pragma once

#include "cloud/deploy/experiment.h"
#include "cloud/deploy/tool.h"
#include "farm/runs/run.h"

// Scripts for `sh -c`, in a container of the image that has the manager's volume at DATA_FOLDER.
// The first writes a consistent archive of the run to standard output, whether or not it trains.
// The second reads Deployment.seed from standard input, and fails rather than replace another run.
extern const char PACK_SCRIPT[];
extern const char SEED_SCRIPT[];

// What a target adds to an action's result.
typedef struct {
    cJSON *json; // an object, whose members are added
    Buffer text;
    bool data_deleted; // by `down`; it starts as Deployment.delete_data
    bool is_printed;   // `up` has printed its own result
} DeployReport;

// Only `render` and `up` get the whole description; the others can count on its name alone.
typedef struct {
    const Experiment *experiment;
    const void *options; // the target's own struct
    FILE *seed;          // for `up`: feed it to SEED_SCRIPT before the manager starts; may be NULL
    bool described;      // for `up`: false if the user gave only the name, meaning "as before"
    bool delete_data;    // for `down`
    bool follow;         // for `logs`
    DeployReport *report;
    Log log;
    const atomic_bool *stop;
} Deployment;

typedef struct {
    Role role;
    char name[128];
    char state[32];   // such as "running", "pending", "finished" or "failed"
    char detail[512]; // its health, or why it does not run; may be empty
    int restarts;
} Container;

typedef struct {
    Container *items; // released with free()
    size_t count;
} ContainerList;

// Adds a zeroed one.
Container *containers_add(ContainerList *list);

typedef struct {
    // Appends the manifest. It has no side effects, and no secret.
    bool (*render)(const Deployment *deployment, Buffer *manifest, Error *error);
    bool (*up)(const Deployment *deployment, Error *error);
    bool (*status)(const Deployment *deployment, ContainerList *containers, Error *error);
    bool (*scale)(const Deployment *deployment, int workers, Error *error);
    bool (*logs)(const Deployment *deployment, Role role, FILE *out, Error *error);
    // Runs PACK_SCRIPT with its output going to `archive`.
    bool (*fetch)(const Deployment *deployment, FILE *archive, Error *error);
    bool (*down)(const Deployment *deployment, Error *error);

    // These are for a manager on a host, which takes --worker and runs in its data folder.
    bool is_host;
    bool (*fetched)(const Deployment *deployment, Run *copy, Error *error); // may be NULL
} DeployTarget;
