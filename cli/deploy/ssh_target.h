// `deploy ssh`: the manager on one of the user's hosts. Deployment.options is the Call.
#pragma once

#include "cli/deploy/deploy.h"
#include "cloud/ssh/options.h"

typedef struct {
    DeployOptions deploy;
    SshOptions ssh;
    const char *host;
} SshDeployOptions;

extern const DeployTarget SSH_TARGET;
