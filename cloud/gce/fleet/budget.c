#include "cloud/gce/fleet/budget.h"

#include <math.h>

enum { HALVINGS = 60 };

double lifetime_cost(double lifetime, double price) {
    return (lifetime + PARTING_SECONDS) * price / 3600;
}

double lifetime_for(double money, double price) {
    return floor(money / price * 3600 - PARTING_SECONDS);
}

static double cost_until(const FleetPlaces *places, double horizon) {
    double cost = 0;
    for (const double *end = places->ends; end < places->ends + places->count; end++)
        if (horizon_extends(horizon, *end))
            cost += lifetime_cost(horizon - fmax(places->now, *end - places->lead), places->price);
    return cost;
}

double budget_horizon(const FleetPlaces *places, double money) {
    if (money <= 0)
        return places->now;
    double paid = places->now, unpaid = places->now;
    for (size_t i = 0; i < places->count; i++)
        unpaid = fmax(unpaid, places->ends[i]);
    unpaid += SHORTEST_LIFETIME + money / places->price * 3600;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (paid + unpaid) / 2;
        *(cost_until(places, middle) <= money ? &paid : &unpaid) = middle;
    }
    return paid;
}
