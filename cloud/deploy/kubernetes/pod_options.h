// Turns the user's options into fields of a pod's `spec`, which already has its one container.
// Only their form is checked here; the API server judges names and quantities.
#pragma once

#include "cloud/deploy/kubernetes/options.h"
#include "cloud/deploy/target.h"

bool pod_apply_options(cJSON *spec, Role role, const KubernetesOptions *options, Error *error);

// `source` is claim:NAME, nfs:SERVER:/PATH, host:/PATH, secret:NAME or empty.
bool pod_mount(cJSON *spec, const char *folder, const char *source, Error *error);

cJSON *pod_container(const cJSON *spec);

// Adds a variable with only a name, in place of any older one.
cJSON *pod_add_variable(cJSON *spec, const char *name);

// A new string that the kubelet, which expands $(NAME) in commands and variables, reads as `text`.
cJSON *pod_literal(const char *text);
