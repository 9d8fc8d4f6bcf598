// An experiment on Kubernetes, through the user's kubectl. See docs/deploy.md.
#pragma once

#include "cloud/deploy/kubernetes/options.h"
#include "cloud/deploy/target.h"

extern const DeployTarget KUBERNETES_TARGET;
