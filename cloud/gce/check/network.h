// That the network exists, and that its firewall lets SSH and the relay through.
#pragma once

#include "cloud/gce/check/finding.h"

void check_network(const Check *check);
