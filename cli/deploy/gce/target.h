// `deploy gce`: the manager on a standard VM beside its workers. Deployment.options is the Call.
#pragma once

#include "cloud/deploy/target.h"

extern const DeployTarget GCE_TARGET;
