// Prices from Google's Cloud Billing catalogue, which are remembered in the user's cache folder.
#pragma once

#include "cloud/gce/api/api.h"
#include "cloud/gce/vm_spec.h"

// The price lists of a scope's regions; see price_list.h.
typedef struct {
    cJSON *lists[MAX_ZONES]; // NULL for a region without one
    size_t count;
    Error failure; // why the catalogue could not be read, unless its kind is ERROR_NONE
} Catalogue;

// With a NULL `api` it sends nothing, and takes what is remembered. So it does if the catalogue
// cannot be read, but then only what is less than a day old.
void catalogue_open(Catalogue *catalogue, Api *api, const Scope *scope, const atomic_bool *stop);
void catalogue_close(Catalogue *catalogue);

// In the dearest region. A figure that is not known is NaN.
typedef struct {
    double hour;       // of a VM, with its disk unless that outlasts it
    double disk_month; // of that disk
    double date;       // on which the catalogue was read; NaN if the user gave the price
} Quote;

Quote catalogue_quote(const Catalogue *catalogue, const VmSpec *spec, bool keeps_disk);
