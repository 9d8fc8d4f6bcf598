// Brings the cluster in line with an experiment's description.
#pragma once

#include "cloud/deploy/target.h"

bool kubernetes_up(const Deployment *deployment, Error *error);
