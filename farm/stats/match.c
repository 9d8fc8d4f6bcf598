#include "farm/stats/match.h"

#include <math.h>

void match_add(MatchScore *match, int margin) {
    int half_points = margin > 0 ? 2 : margin == 0 ? 1 : 0;
    match->wins += margin > 0;
    match->draws += margin == 0;
    match->losses += margin < 0;
    match->margin_sum += margin;
    if (match->games++ % 2 == 0)
        match->pending = half_points;
    else
        match->pentanomial[match->pending + half_points]++;
}

double match_score(const MatchScore *match) {
    if (match->games == 0)
        return 0.5;
    return ((double)match->wins + 0.5 * (double)match->draws) / (double)match->games;
}

static double elo_of(double score) {
    if (score <= 0 || score >= 1)
        return score <= 0 ? -INFINITY : INFINITY;
    return 400 * log10(score / (1 - score));
}

double match_mean_margin(const MatchScore *match) {
    return (double)match->margin_sum / (double)match->games;
}

uint64_t match_pairs(const MatchScore *match) {
    uint64_t pairs = 0;
    for (int i = 0; i < 5; i++)
        pairs += match->pentanomial[i];
    return pairs;
}

// Of the score of one pair, from 0 to 1. There must be a pair.
static void pair_moments(const MatchScore *match, double *mean, double *variance) {
    double pairs = (double)match_pairs(match);
    double sum = 0;
    for (int i = 0; i < 5; i++)
        sum += (double)match->pentanomial[i] * i / 4;
    *mean = sum / pairs;
    *variance = 0;
    for (int i = 0; i < 5; i++)
        *variance += (double)match->pentanomial[i] / pairs * pow(i / 4.0 - *mean, 2);
}

double match_superiority(const MatchScore *match) {
    double pairs = (double)match_pairs(match), mean, variance;
    if (pairs == 0)
        return 0.5;
    pair_moments(match, &mean, &variance);
    if (variance > 0)
        return erfc((0.5 - mean) / sqrt(2 * variance / pairs)) / 2;
    if (mean == 0.5)
        return 0.5;
    // One side led in every pair, and the normal rule would be certain after one. This is the
    // chance that it leads in most pairs, from a uniform prior.
    double doubt = pow(0.5, pairs + 1);
    return mean > 0.5 ? 1 - doubt : doubt;
}

EloEstimate match_elo(const MatchScore *match) {
    double pairs = (double)match_pairs(match), mean, variance;
    if (pairs == 0)
        return (EloEstimate){elo_of(match_score(match)), -INFINITY, INFINITY};
    pair_moments(match, &mean, &variance);
    if (variance > 0) {
        double reach = 1.959964 * sqrt(variance / pairs);
        // The normal interval can run past 0 or 1, though both sides have scored. A side with a
        // mean below `least` would score in any pair with a chance under 2.5% (Markov's bound).
        double least = 0.025 / (4 * pairs);
        return (EloEstimate){elo_of(mean), elo_of(fmax(mean - reach, least)),
                             elo_of(fmin(mean + reach, 1 - least))};
    }
    // Every pair ended alike, so the normal interval would have no width. Other results can still
    // have any share up to the Clopper-Pearson bound for zero events, and be all lost or all won.
    double unseen = 1 - pow(0.025, 1 / pairs);
    return (EloEstimate){elo_of(mean), elo_of(mean - unseen * mean),
                         elo_of(mean + unseen * (1 - mean))};
}

double score_of_elo(double elo) {
    return 1 / (1 + pow(10, -elo / 400));
}
