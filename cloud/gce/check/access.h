// Permissions, organisation policies, and the manager's service account.
#pragma once

#include "cloud/gce/check/finding.h"

void check_access(const Check *check);
