#include "farm/stats/seed_groups.h"

#include <math.h>

#include "base/memory.h"
#include "farm/stats/interval.h"

// With t = sqrt(freedom) tan(angle), the density of the angle is cos(angle)^(freedom - 1). Its
// integral is followed in small steps until it holds 47.5%.
double student_deviate(double freedom) {
    static const double MOST_FREEDOM = 300, STEPS = 400;
    if (freedom > MOST_FREEDOM)
        return DEVIATE_95 * (1 + (DEVIATE_95 * DEVIATE_95 + 1) / (4 * freedom));
    double left = 0.475 * sqrt(M_PI) * tgamma(freedom / 2) / tgamma((freedom + 1) / 2);
    double step = M_PI_2 / sqrt(freedom) / STEPS;
    for (int i = 0;; i++) {
        double height = pow(cos((i + 0.5) * step), freedom - 1);
        if (height * step >= left)
            return sqrt(freedom) * tan(i * step + left / height);
        left -= height * step;
    }
}

static double group_mean(const RatingScale *scale, SeedGroup group) {
    double sum = 0;
    for (size_t i = 0; i < group.count; i++)
        sum += rating_scale_elo(scale, group.players[i]);
    return sum / (double)group.count;
}

static void put_mean(SeedGroup group, double sign, RatingTerm *terms) {
    for (size_t i = 0; i < group.count; i++)
        terms[i] = (RatingTerm){group.players[i], sign / (double)group.count};
}

double seed_group_spread(const RatingScale *scale, SeedGroup group) {
    if (group.count < 2)
        return NAN;
    RatingTerm *deviation = memory_new(group.count + 1, sizeof *deviation);
    put_mean(group, -1, deviation);
    double mean = group_mean(scale, group), squares = 0;
    for (size_t i = 0; i < group.count; i++) {
        deviation[group.count] = (RatingTerm){group.players[i], 1};
        squares += pow(rating_scale_elo(scale, group.players[i]) - mean, 2) -
                   rating_scale_variance(scale, deviation, group.count + 1);
    }
    free(deviation);
    return sqrt(fmax(squares, 0) / (double)(group.count - 1));
}

// The games' share of the variance is known and the seeds' is estimated, so each has its own
// deviate. Two groups get Welch's degrees of freedom.
static EloEstimate contrast(const RatingScale *scale, const SeedGroup *groups, size_t count) {
    RatingTerm *terms = NULL;
    size_t term_count = 0;
    double elo = 0, seeds = 0, doubt = 0;
    for (size_t i = 0; i < count; i++) {
        double sign = i == 0 ? 1 : -1, size = (double)groups[i].count;
        terms = memory_resize(terms, term_count + groups[i].count, sizeof *terms);
        put_mean(groups[i], sign, terms + term_count);
        term_count += groups[i].count;
        elo += sign * group_mean(scale, groups[i]);
        if (groups[i].count < 2)
            continue;
        double variance = pow(seed_group_spread(scale, groups[i]), 2) / size;
        seeds += variance;
        doubt += variance * variance / (size - 1);
    }
    double games = rating_scale_variance(scale, terms, term_count);
    free(terms);
    double deviate = doubt > 0 ? student_deviate(fmax(seeds * seeds / doubt, 1)) : 0;
    double reach = hypot(deviate * sqrt(seeds), DEVIATE_95 * sqrt(games));
    return (EloEstimate){elo, elo - reach, elo + reach};
}

EloEstimate seed_group_elo(const RatingScale *scale, SeedGroup group) {
    return contrast(scale, &group, 1);
}

EloEstimate seed_group_lead(const RatingScale *scale, SeedGroup group, SeedGroup other) {
    return contrast(scale, (SeedGroup[]){group, other}, 2);
}
