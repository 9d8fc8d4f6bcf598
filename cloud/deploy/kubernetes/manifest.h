// The objects of an experiment, as data.
#pragma once

#include "cloud/deploy/target.h"

#define PART_LABEL "app.kubernetes.io/component"
#define JOB_HASH "metadata.annotations.flipfarm/description" // a path for json_get()

// The parts of an experiment besides its roles.
#define PART_DATA "data"
#define PART_DESCRIPTION "description" // what the latest `up` made
#define PART_PASSWORD "password"
#define PART_SHUTTLE "shuttle" // see volume_access.h

typedef struct {
    char text[192];
} Name;

Name manifest_name(const Deployment *deployment, const char *part);

// The option of kubectl that selects one part, or with NULL the whole experiment.
Name manifest_selector(const Deployment *deployment, const char *part);

// An object with its name, namespace and labels.
cJSON *manifest_object(const Deployment *deployment, const char *version, const char *kind,
                       const char *part);

// Everything but the password's Secret.
typedef struct {
    cJSON *claim;    // NULL with --data-volume
    cJSON *shuttle;  // a ConfigMap
    cJSON *services; // a List: Redis and the workers
    cJSON *job;      // the manager
} Manifest;

// Call manifest_free() after a failure too.
bool manifest_build(const Deployment *deployment, Manifest *manifest, Error *error);
void manifest_free(Manifest *manifest);

// Appends one List of all the objects.
void manifest_format(const Manifest *manifest, Buffer *text);
