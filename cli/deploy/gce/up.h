// `deploy gce render`, `up` and `scale`: the plan, and the manager's start.
#pragma once

#include "cloud/deploy/target.h"

bool gce_render(const Deployment *deployment, Buffer *manifest, Error *error);
bool gce_up(const Deployment *deployment, Error *error);
bool gce_scale(const Deployment *deployment, int workers, Error *error);
