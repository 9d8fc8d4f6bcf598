// The quotas of each region and of the project. VMs are dealt out over the zones in turn.
#pragma once

#include "cloud/gce/check/finding.h"

void check_quotas(const Check *check);
