// Says in words what the API server knows of an experiment's pods.
#pragma once

#include "cloud/deploy/target.h"

bool status_list(const Deployment *deployment, ContainerList *containers, Error *error);

// Fills in all but the role, which the caller sets first. `events` is a List of warnings, or NULL.
void status_of_pod(const cJSON *pod, const cJSON *events, Container *container);

// The namespace's warnings, which the caller deletes; NULL if there are none or they are forbidden.
cJSON *status_warnings(const Deployment *deployment);

// The condition of this type if it is true, or NULL.
const cJSON *status_condition(const cJSON *object, const char *type);
