// The sequential probability ratio test over pairs of games: is the first player's lead elo0 (H0)
// or elo1 (H1)? Elo is logistic, and the likelihoods are those of the pentanomial distribution.
#pragma once

#include "base/error.h"
#include "farm/stats/match.h"

enum { MAX_SPRT_ELO = 1000 };

#define SPRT_ERROR_RATE 0.05 // the usual alpha and beta

// {0} is no test.
typedef struct {
    double elo0, elo1;
    double alpha, beta; // the chances of accepting H1 when H0 holds, and the reverse
} Sprt;

typedef enum { VERDICT_UNDECIDED, VERDICT_H0, VERDICT_H1 } Verdict;

// Reads "ELO0,ELO1". Both error rates must lie between 0 and one half.
bool sprt_parse(const char *text, double alpha, double beta, Sprt *sprt, Error *error);
bool sprt_is_set(const Sprt *sprt);

// The log-likelihood ratio of H1 to H0, and Wald's bounds on it. Always finite.
double sprt_llr(const Sprt *sprt, const MatchScore *score);
double sprt_lower(const Sprt *sprt);
double sprt_upper(const Sprt *sprt);

Verdict sprt_verdict(const Sprt *sprt, const MatchScore *score); // undecided if there is no test
const char *verdict_name(Verdict verdict);
