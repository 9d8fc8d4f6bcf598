// The one rule for every interval and chance that results are given with: Gaffke's bound on the
// mean of a bounded quantity. Each pair of games gets a random weight, exponential with mean 1, and
// so does one more pair with the worst result. A claim is rejected if the weighted results beat it
// with a chance of 97.5%. On wins and losses alone that is the Clopper-Pearson bound, and on many
// pairs the normal one. A better result in any game can only raise that chance.
#pragma once

#include <math.h>
#include <stddef.h>

static const double DEVIATE_95 = 1.959964; // of the normal distribution, to either side
static const double ELO_PER_LOG_ODDS = 400 / M_LN10;

// So many pairs each beat a claim by so much, which is negative if they fell short of it.
typedef struct {
    double pairs, excess;
} Excess;

// The chance that the weighted sum of the excesses is above zero, in standard deviations of the
// normal distribution. Infinite if they are all on one side.
double interval_deviate(const Excess *terms, size_t count);

// The deviate against a claim that is `distance` below the estimate, in log odds. It must grow with
// the distance.
typedef double (*Evidence)(void *context, double distance);

// The distance from which claims are rejected: 0 or more, and infinite if none is.
double interval_reach(Evidence evidence, void *context);
