// How fast a fleet may replace VMs, so that VMs that die at once cannot run up a bill. A fleet of N
// may replace 3 N in a burst, and earns N more every 5 minutes. Times are in seconds.
#pragma once

#include <stddef.h>

typedef struct {
    double size, credit, updated;
    double pause, resume_at; // after creations have failed
} RateLimit;

RateLimit rate_limit_new(size_t fleet_size, double now);

// How many of `wanted` VMs may be asked for now.
size_t rate_limit_grant(RateLimit *limit, size_t wanted, double now);

// Only the VMs that were made are charged. If some were not, the next grant comes after a pause
// that doubles from `first_pause` up to 5 minutes.
void rate_limit_charge(RateLimit *limit, size_t asked, size_t made, double first_pause, double now);
