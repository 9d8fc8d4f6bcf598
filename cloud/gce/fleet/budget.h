// How long VMs may live for a sum of money. Prices are for an hour, and times are in seconds.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    SHORTEST_LIFETIME = 30, // that Google accepts
    PARTING_SECONDS = 150,  // Google may begin to end a VM 30 s late, and that may take 120 s
};

// The most that a VM with this lifetime can cost, and the reverse, in whole seconds.
double lifetime_cost(double lifetime, double price);
double lifetime_for(double money, double price);

// A fleet has one place for each of its VMs.
typedef struct {
    const double *ends; // for each place, when its VM ends; `now` if it has none
    size_t count;
    double now;
    double lead; // a VM's successor starts this long before that end
    double price;
} FleetPlaces;

// Whether a place that ends at `end` is worth a new VM that lasts until `horizon`.
static inline bool horizon_extends(double horizon, double end) {
    return horizon - end >= SHORTEST_LIFETIME;
}

// The latest time until which the money pays for a new VM in each place that it extends.
double budget_horizon(const FleetPlaces *places, double money);
