// An experiment as a Compose file. It is JSON, which Compose reads as YAML.
#pragma once

#include "cloud/deploy/experiment.h"

typedef struct {
    char text[64];
} ComposeName;

ComposeName compose_project(const Experiment *experiment);
ComposeName compose_volume(const Experiment *experiment);

// With a NULL password, the containers take it from Compose's environment.
cJSON *compose_manifest(const Experiment *experiment, const char *password);

void compose_manifest_print(const cJSON *manifest, Buffer *text);

// NULL if the manifest has no such service.
cJSON *compose_service(const cJSON *manifest, Role role);
