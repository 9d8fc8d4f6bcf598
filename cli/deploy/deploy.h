// What the `deploy` commands share. Each is a file in cli/commands/ whose
// settings start with a DeployOptions, and which adds its target's own options.
#pragma once

#include "cli/args/command.h"
#include "cli/runs/setting_groups.h"
#include "cloud/deploy/target.h"
#include "farm/runs/settings.h"

typedef struct {
    Experiment experiment;
    TrainPlan plan;
    int trainer_threads;
    bool build, push, delete_data, follow;
    const char *source, *base_image, *from_run, *out;
    int role;
} DeployOptions;

extern const Option DEPLOY_OPTIONS[], DEPLOY_CONTAINER_OPTIONS[];

#define DEPLOY_ACTIONS "render|up|status|scale|logs|fetch|down"
#define DEPLOY_USAGE DEPLOY_ACTIONS " NAME [N]"
#define DEPLOY_TRAIN_GROUPS                                                                        \
    {TRAIN_LIMIT_OPTIONS, offsetof(DeployOptions, plan.limits), "Training (render, up)"},          \
        TRAIN_SETTING_GROUPS(offsetof(DeployOptions, plan))
#define DEPLOY_GROUPS                                                                              \
    {.table = DEPLOY_CONTAINER_OPTIONS}, {.table = DEPLOY_OPTIONS},                                \
        {EXPERIMENT_OPTIONS, offsetof(DeployOptions, experiment), "Containers (render, up)"},      \
        DEPLOY_TRAIN_GROUPS

// The command takes 2 or 3 arguments. `target_options` becomes Deployment.options.
bool deploy_run(const Call *call, const DeployTarget *target, const void *target_options,
                Error *error);
