// What a network's firewall rules let in to flipfarm's VMs.
#pragma once

#include "base/json.h"

typedef enum { FROM_INTERNET, FROM_PRIVATE_NETWORK, FROM_OUR_VMS } Origin;

// `rules` is an array. The rule that lets TCP in at the port, from some address of that origin; or
// NULL if none does, or if a rule that denies all addresses comes first.
const cJSON *firewall_find_opening(const cJSON *rules, const char *network, int port,
                                   Origin origin);
