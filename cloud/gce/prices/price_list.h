// One region's list prices in US dollars, cut from Google's catalogue, with the sizes of its
// machine types. It is a JSON object, so that it can be remembered as it is:
//
//     {"region": "us-central1", "date": 1767225600,
//      "rates": {"e2 core": 0.0218, "spot e2 memory": 0.0013, "pd-balanced": 0.1, ...},
//      "gigabytes": {"e2-highcpu-4": 4, ...}}
#pragma once

#include "cloud/gce/vm_spec.h"

cJSON *price_list_new(const Name *region, double date);

// Each takes what it needs from one page of a list: the catalogue's SKUs, or a zone's machine
// types.
void price_list_add_skus(cJSON *list, const cJSON *page);
void price_list_add_machine_types(cJSON *list, const cJSON *page);

// NaN for what the list lacks.
double price_of_vm_hour(const cJSON *list, const VmSpec *spec); // with any address, but no disk
double price_of_disk_month(const cJSON *list, const VmSpec *spec);
