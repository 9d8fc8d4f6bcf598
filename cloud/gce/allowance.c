#include "cloud/gce/allowance.h"

#include "base/memory.h"

enum { BURST = 3, PERIOD_SECONDS = 300 };

Allowance allowance_new(size_t fleet_size, double now) {
    double size = (double)fleet_size;
    return (Allowance){.size = size, .credit = BURST * size, .updated = now};
}

size_t allowance_grant(Allowance *allowance, size_t wanted, double now) {
    double earned = allowance->size * (now - allowance->updated) / PERIOD_SECONDS;
    allowance->credit = MIN(allowance->credit + earned, BURST * allowance->size);
    allowance->updated = now;
    return now < allowance->resume_at ? 0 : MIN(wanted, (size_t)MAX(allowance->credit, 0));
}

void allowance_charge(Allowance *allowance, size_t asked, size_t made, double first_pause,
                      double now) {
    allowance->credit -= (double)made;
    allowance->pause =
        made < asked ? MIN(MAX(first_pause, 2 * allowance->pause), PERIOD_SECONDS) : 0;
    allowance->resume_at = now + allowance->pause;
}
