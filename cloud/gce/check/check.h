// Whether a project can hold a farm. It only reads.
#pragma once

#include "cloud/gce/check/finding.h"

// An array of objects with `name`, `state`, `detail`, and `fix`, a list of commands. The state is
// "ok", "failed", or "unknown" if the check itself could not be made.
cJSON *check_project(Check *check);
