// The options of `deploy kubernetes`.
#pragma once

#include "base/option.h"

// Deployment.options. An item of a list is for every role, unless it starts with "ROLE:".
typedef struct {
    const char *namespace, *context;
    const char *storage, *storage_class; // of the experiment's own claim
    const char *data_volume;             // instead of that claim
    TextList requests, limits, node_selectors, tolerations;
    TextList variables, secrets, pull_secrets, volumes;
    double pod_timeout; // seconds
} KubernetesOptions;

extern const Option KUBERNETES_OPTIONS[];
