// An experiment's containers, as Docker reports them.
#pragma once

#include "cloud/deploy/target.h"

// Asks Docker for an experiment's containers, in order of role and name. The states are running,
// finished, stopped, failed and pending; the detail of a running one is its health.
bool compose_containers(const Deployment *deployment, ContainerList *list, Error *error);
