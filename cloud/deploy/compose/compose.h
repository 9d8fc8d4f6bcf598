// Experiments on one Docker engine, through the user's Compose. The target has no options.
#pragma once

#include "cloud/deploy/target.h"

extern const DeployTarget COMPOSE_TARGET;
