#include "farm/stats/interval.h"

#include <math.h>

enum { MAX_STEPS = 100, MAX_DOUBLINGS = 12 };

// The sum's cumulant function is K(t) = -sum of pairs ln(1 - t excess). Finds the t between `low`
// and `high` where it is least, by Newton's method, and gives K''(t) too.
static double saddlepoint(const Excess *terms, size_t count, double low, double high,
                          double *curvature) {
    double t = 0;
    for (int step = 0; step < MAX_STEPS; step++) {
        double slope = 0;
        *curvature = 0;
        for (const Excess *term = terms; term < terms + count; term++) {
            double tilted = term->pairs > 0 ? term->excess / (1 - t * term->excess) : 0;
            slope += term->pairs * tilted;
            *curvature += term->pairs * tilted * tilted;
        }
        if (fabs(slope) <= 1e-11 * sqrt(*curvature))
            break;
        *(slope > 0 ? &high : &low) = t;
        t -= slope / *curvature;
        if (!(t > low && t < high))
            t = (low + high) / 2;
    }
    return t;
}

// Barndorff-Nielsen's saddlepoint formula. Where it gives a tail of 2.5%, the true one is 2.4%
// to 2.5%.
double interval_deviate(const Excess *terms, size_t count) {
    double least = 0, most = 0;
    for (const Excess *term = terms; term < terms + count; term++) {
        if (term->pairs > 0) {
            least = fmin(least, term->excess);
            most = fmax(most, term->excess);
        }
    }
    if (least == 0 || most == 0)
        return least == most ? 0 : most > 0 ? INFINITY : -INFINITY;
    double curvature, t = saddlepoint(terms, count, 1 / least, 1 / most, &curvature);
    double depth = 0, skew = 0;
    for (const Excess *term = terms; term < terms + count; term++) {
        if (term->pairs > 0) {
            depth += term->pairs * log1p(-t * term->excess);
            skew += term->pairs * term->excess * term->excess * term->excess;
        }
    }
    double scaled = -t * sqrt(curvature);
    if (fabs(scaled) < 1e-3) // the formula's limit, where it would divide zero by zero
        return scaled - skew / (3 * pow(curvature, 1.5));
    double root = copysign(sqrt(2 * depth), scaled);
    return root + log(scaled / root) / root;
}

// Doubles the distance until it is too far, and closes in by the Illinois form of regula falsi.
double interval_reach(Evidence evidence, void *context) {
    double near = 0, near_gap = evidence(context, near) - DEVIATE_95;
    if (near_gap >= 0)
        return 0;
    double far = 0.25, far_gap;
    for (int step = 0; (far_gap = evidence(context, far) - DEVIATE_95) < 0; step++) {
        if (step == MAX_DOUBLINGS)
            return INFINITY;
        near = far;
        near_gap = far_gap;
        far *= 2;
    }
    double distance = far;
    for (int step = 0, side = 0; step < MAX_STEPS; step++) {
        double share = isfinite(near_gap - far_gap) ? near_gap / (near_gap - far_gap) : 0.5;
        distance = near + share * (far - near);
        double gap = evidence(context, distance) - DEVIATE_95;
        if (fabs(gap) < 1e-9)
            break;
        if (gap < 0) {
            near = distance;
            near_gap = gap;
            far_gap /= side < 0 ? 2 : 1;
        } else {
            far = distance;
            far_gap = gap;
            near_gap /= side > 0 ? 2 : 1;
        }
        side = gap < 0 ? -1 : 1;
    }
    return distance;
}
