#include "cloud/gce/fleet/rate_limit.h"

#include "base/memory.h"

enum { BURST = 3, PERIOD_SECONDS = 300 };

RateLimit rate_limit_new(size_t fleet_size, double now) {
    double size = (double)fleet_size;
    return (RateLimit){.size = size, .credit = BURST * size, .updated = now};
}

size_t rate_limit_grant(RateLimit *limit, size_t wanted, double now) {
    double earned = limit->size * (now - limit->updated) / PERIOD_SECONDS;
    limit->credit = MIN(limit->credit + earned, BURST * limit->size);
    limit->updated = now;
    return now < limit->resume_at ? 0 : MIN(wanted, (size_t)MAX(limit->credit, 0));
}

void rate_limit_charge(RateLimit *limit, size_t asked, size_t made, double first_pause,
                       double now) {
    limit->credit -= (double)made;
    limit->pause = made < asked ? MIN(MAX(first_pause, 2 * limit->pause), PERIOD_SECONDS) : 0;
    limit->resume_at = now + limit->pause;
}
