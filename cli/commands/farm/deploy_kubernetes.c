// `flipfarm deploy kubernetes`: train on a Kubernetes cluster.
#include <string.h>

#include "base/memory.h"
#include "cli/deploy/deploy.h"
#include "cloud/deploy/kubernetes/kubernetes.h"

typedef struct {
    DeployOptions deploy;
    KubernetesOptions kubernetes;
} Settings;

// These say where an experiment is, not what it is, so an `up` with no others means "as before".
static bool only_locates(const char *option) {
    return strcmp(option, "namespace") == 0 || strcmp(option, "context") == 0 ||
           strcmp(option, "pod-timeout") == 0;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    Call describing = *call;
    describing.given = (TextList){0};
    for (size_t i = 0; i < call->given.count; i++)
        if (!only_locates(call->given.items[i]))
            text_list_add(&describing.given, call->given.items[i]);
    bool ok = deploy_run(&describing, &KUBERNETES_TARGET, &settings->kubernetes, error);
    free(describing.given.items);
    return ok;
}

const Command deploy_kubernetes_command = {
    .name = "deploy kubernetes",
    .summary = "Train on a Kubernetes cluster",
    .usage = DEPLOY_USAGE,
    .details = "Runs Redis, a manager and workers through your kubectl. An up with options takes "
               "the whole "
               "description, so keep it in a --config file; with none, it repeats the last. The "
               "other actions need only the name, "
               "and any --namespace or --context.",
    .min_arguments = 2,
    .max_arguments = 3,
    .ignores = "worker",
    .settings_size = sizeof(Settings),
    .groups = {DEPLOY_GROUPS, {KUBERNETES_OPTIONS, offsetof(Settings, kubernetes), "Kubernetes"}},
    .examples =
        {
            {"deploy kubernetes up first --image registry.example/flipfarm --workers 8 --time 1h",
             "Train for an hour with eight workers"},
            {"deploy kubernetes scale first 20", "Go on with twenty"},
            {"deploy kubernetes fetch first", "Copy the run to the folder first"},
        },
    .run = run,
};
