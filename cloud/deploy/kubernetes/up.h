// Brings the cluster in line with an experiment's description.
#pragma once

#include "cloud/deploy/kubernetes/kubernetes.h"

bool kubernetes_up(const Deployment *deployment, Error *error);
