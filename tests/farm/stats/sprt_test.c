#include "farm/stats/sprt.h"

#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "tests/support/suite.h"

static Sprt test_of(double elo0, double elo1) {
    return (Sprt){elo0, elo1, SPRT_ERROR_RATE, SPRT_ERROR_RATE};
}

// The first two are from fastchess's tests. The closed-form shortcut gives 99 for the third.
START_TEST(matches_reference_values) {
    Sprt sprt = test_of(0.5, 2.5);
    MatchScore score = {.pentanomial = {223, 9863, 21279, 10037, 246}};
    ck_assert_double_eq_tol(sprt_llr(&sprt, &score), -3.07, 0.005);
    ck_assert_int_eq(sprt_verdict(&sprt, &score), VERDICT_H0);
    sprt = test_of(0, 2);
    score = (MatchScore){.pentanomial = {871, 26175, 55983, 26678, 821}};
    ck_assert_double_eq_tol(sprt_llr(&sprt, &score), -4.98, 0.005);
    sprt = test_of(0, 30);
    score = (MatchScore){.pentanomial = {0, 0, 0, 0, 3}};
    ck_assert_double_eq_tol(sprt_llr(&sprt, &score), 0.248, 0.0005);
    ck_assert_int_eq(sprt_verdict(&sprt, &score), VERDICT_UNDECIDED);
    ck_assert_double_eq_tol(sprt_upper(&sprt), 2.944, 0.0005);
    ck_assert_double_eq_tol(sprt_lower(&sprt), -2.944, 0.0005);
}
END_TEST

START_TEST(alpha_sets_the_upper_bound_and_beta_the_lower) {
    Sprt sprt = {0, 5, .alpha = 0.01, .beta = 0.2};
    ck_assert_double_eq_tol(sprt_upper(&sprt), log(80), 1e-9);
    ck_assert_double_eq_tol(sprt_lower(&sprt), log(0.2 / 0.99), 1e-9);
}
END_TEST

START_TEST(reads_bounds) {
    Sprt sprt;
    Error error;
    ck_assert(sprt_parse(" -1.5 , +3 ", 0.05, 0.1, &sprt, &error));
    ck_assert(sprt.elo0 == -1.5 && sprt.elo1 == 3 && sprt.beta == 0.1);
    const char *bad[] = {"", "5", "0,", ",5", "5,5", "5,0", "0,5,9", "0,nan", "-inf,0", "0,1001"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(!sprt_parse(bad[i], 0.05, 0.05, &sprt, &error), "%s", bad[i]);
}
END_TEST

START_TEST(one_sided_results_end_without_nan) {
    const Sprt tests[] = {test_of(0, 10), test_of(0, MAX_SPRT_ELO)};
    for (int i = 0; i < 6; i++) {
        const Sprt *sprt = &tests[i / 3];
        int margin = i % 3 - 1;
        MatchScore score = {0};
        ck_assert(sprt_llr(sprt, &score) == 0 && match_superiority(&score) == 0.5);
        while (sprt_verdict(sprt, &score) == VERDICT_UNDECIDED) {
            match_add(&score, margin);
            match_add(&score, margin);
            ck_assert(score.games < 1000 && isfinite(sprt_llr(sprt, &score)));
        }
        ck_assert_int_eq(sprt_verdict(sprt, &score), margin > 0 ? VERDICT_H1 : VERDICT_H0);
        double chance = match_superiority(&score);
        ck_assert_int_eq((chance > 0.5) - (chance < 0.5), margin);
    }
}
END_TEST

// With no split pair it is the tail of a beta distribution: 743 / 1024 after 6 won pairs of 10.
START_TEST(superiority_starts_from_a_uniform_prior) {
    double chance = match_superiority(&(MatchScore){.pentanomial = {4, 0, 0, 0, 6}});
    ck_assert_double_eq_tol(chance, 743.0 / 1024, 0.0005);
    chance = match_superiority(&(MatchScore){.pentanomial = {0, 0, 0, 0, 1}});
    ck_assert_double_eq_tol(chance, 0.75, 0.003);
}
END_TEST

// A tenth of the games are drawn, and each opening favours one colour, which ties its two games.
static void play_pair(MatchScore *score, double elo, Random *random) {
    double mean = 1 / (1 + pow(10, -elo / 400));
    double bias = 0.6 * (random_unit(random) - 0.5);
    for (int side = -1; side <= 1; side += 2) {
        double lead = mean + side * bias - random_unit(random);
        match_add(score, (lead > 0.05) - (lead < -0.05));
    }
}

enum { TRIALS = 2000 };

// Three standard errors of a share of 5% in so many trials.
static void check_five_percent(const char *name, int count) {
    double share = (double)count / TRIALS;
    printf("%s: %.2f%%\n", name, 100 * share);
    fflush(stdout);
    ck_assert_double_eq_tol(share, 0.05, 3 * sqrt(0.05 * 0.95 / TRIALS));
}

START_TEST(error_rates_are_five_percent) {
    Sprt sprt = test_of(0, 25);
    for (int truth = 0; truth < 2; truth++) {
        int wrong = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Random random = random_stream(1, (uint64_t)truth, (uint64_t)trial);
            MatchScore score = {0};
            Verdict verdict;
            while ((verdict = sprt_verdict(&sprt, &score)) == VERDICT_UNDECIDED)
                play_pair(&score, truth ? sprt.elo1 : sprt.elo0, &random);
            wrong += verdict != (truth ? VERDICT_H1 : VERDICT_H0);
        }
        check_five_percent(truth ? "false H0" : "false H1", wrong);
    }
}
END_TEST

START_TEST(intervals_cover_the_true_elo) {
    for (int elo = 0; elo <= 100; elo += 100) {
        int missed = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Random random = random_stream(2, (uint64_t)elo, (uint64_t)trial);
            MatchScore score = {0};
            for (int pair = 0; pair < 200; pair++)
                play_pair(&score, elo, &random);
            EloEstimate estimate = match_elo(&score);
            missed += elo < estimate.low || elo > estimate.high;
        }
        check_five_percent(elo ? "intervals that miss 100 Elo" : "intervals that miss 0 Elo",
                           missed);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, matches_reference_values);
    tcase_add_test(tests, alpha_sets_the_upper_bound_and_beta_the_lower);
    tcase_add_test(tests, reads_bounds);
    tcase_add_test(tests, one_sided_results_end_without_nan);
    tcase_add_test(tests, superiority_starts_from_a_uniform_prior);
    tcase_add_test(tests, error_rates_are_five_percent);
    tcase_add_test(tests, intervals_cover_the_true_elo);
}
