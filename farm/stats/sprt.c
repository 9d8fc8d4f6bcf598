#include "farm/stats/sprt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OUTCOMES = 5, BISECTIONS = 60 };

// Stands for an outcome not yet seen, so that every mean score stays possible.
static const double UNSEEN_COUNT = 0.001;

// Returns what follows the number and its spaces, or NULL if there is no number within the limit.
static const char *parse_elo(const char *text, double *elo) {
    char *end;
    *elo = strtod(text, &end);
    return end != text && fabs(*elo) <= MAX_SPRT_ELO ? end + strspn(end, " \t") : NULL;
}

bool sprt_parse(const char *text, double alpha, double beta, Sprt *sprt, Error *error) {
    *sprt = (Sprt){.alpha = alpha, .beta = beta};
    const char *rest = parse_elo(text, &sprt->elo0);
    rest = rest && *rest == ',' ? parse_elo(rest + 1, &sprt->elo1) : NULL;
    if (!rest || *rest)
        return error_set(error, ERROR_INPUT,
                         "expected two Elo bounds from -%d to %d, such as 0,10, not '%.100s'",
                         MAX_SPRT_ELO, MAX_SPRT_ELO, text);
    if (sprt->elo0 >= sprt->elo1)
        return error_set(error, ERROR_INPUT,
                         "the first bound must be below the second, as in 0,10, not '%.100s'",
                         text);
    return true;
}

bool sprt_is_set(const Sprt *sprt) {
    return sprt->elo0 < sprt->elo1;
}

// The likeliest distribution with mean score s has q = p / (1 + theta f), where p is the observed
// share, f = outcome - s, and theta makes the sum of q f zero. Returns the sum of count ln(q / p).
static double log_likelihood(const double counts[OUTCOMES], double elo) {
    double mean = score_of_elo(elo);
    double low = -1 / (1 - mean), high = 1 / mean, theta = 0;
    for (int step = 0; step < BISECTIONS; step++) {
        theta = (low + high) / 2;
        double sum = 0;
        for (int i = 0; i < OUTCOMES; i++)
            sum += counts[i] * (i / 4.0 - mean) / (1 + theta * (i / 4.0 - mean));
        if (sum > 0)
            low = theta;
        else
            high = theta;
    }
    double result = 0;
    for (int i = 0; i < OUTCOMES; i++)
        result -= counts[i] * log1p(theta * (i / 4.0 - mean));
    return result;
}

double sprt_llr(const Sprt *sprt, const MatchScore *score) {
    if (match_pairs(score) == 0)
        return 0;
    double counts[OUTCOMES];
    for (int i = 0; i < OUTCOMES; i++)
        counts[i] = score->pentanomial[i] ? (double)score->pentanomial[i] : UNSEEN_COUNT;
    return log_likelihood(counts, sprt->elo1) - log_likelihood(counts, sprt->elo0);
}

double sprt_lower(const Sprt *sprt) {
    return log(sprt->beta / (1 - sprt->alpha));
}

double sprt_upper(const Sprt *sprt) {
    return log((1 - sprt->beta) / sprt->alpha);
}

Verdict sprt_verdict(const Sprt *sprt, const MatchScore *score) {
    if (!sprt_is_set(sprt))
        return VERDICT_UNDECIDED;
    double llr = sprt_llr(sprt, score);
    if (llr >= sprt_upper(sprt))
        return VERDICT_H1;
    return llr <= sprt_lower(sprt) ? VERDICT_H0 : VERDICT_UNDECIDED;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"undecided", "H0", "H1"};
    return names[verdict];
}
