#include "farm/stats/ratings.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/suite.h"

static EloEstimate rate_first(MatchScore score) {
    Pairing pairing = {0, 1, score};
    EloEstimate ratings[2];
    ck_assert(ratings_fit(&pairing, 1, 2, 1, ratings));
    ck_assert(ratings[1].elo == 0 && ratings[1].low == 0 && ratings[1].high == 0);
    return ratings[0];
}

START_TEST(two_players_have_a_closed_form) {
    ck_assert_double_eq_tol(rate_first((MatchScore){.pentanomial = {5, 0, 15, 0, 30}}).elo,
                            400 * log10(75.5 / 25.5), 1e-6);
    EloEstimate drawn = rate_first((MatchScore){.pentanomial = {0, 0, 50, 0, 0}});
    ck_assert_double_eq(drawn.elo, 0);
    double lowest = 0.5 * pow(0.025, 1.0 / 50); // all other pairs might have been lost
    ck_assert_double_eq_tol(drawn.low, 400 * log10(lowest / (1 - lowest)), 0.2);
    for (uint64_t pairs = 1; pairs <= 1000000; pairs *= 10) {
        EloEstimate won = rate_first((MatchScore){.pentanomial = {0, 0, 0, 0, pairs}});
        EloEstimate lost = rate_first((MatchScore){.pentanomial = {pairs, 0, 0, 0, 0}});
        ck_assert_double_eq_tol(won.elo, 400 * log10(4 * (double)pairs + 1), 1e-4);
        ck_assert(isfinite(won.high) && won.low < won.elo);
        ck_assert_double_eq_tol(lost.low, -won.high, 1e-3);
    }
}
END_TEST

START_TEST(two_players_agree_with_a_duel) {
    const MatchScore scores[] = {{.pentanomial = {34, 54, 63, 64, 75}},
                                 {.pentanomial = {332, 433, 498, 333, 334}},
                                 {.pentanomial = {2, 10, 400, 20, 8}}};
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        EloEstimate rated = rate_first(scores[i]);
        EloEstimate duel = match_elo(&scores[i]);
        ck_assert_double_eq_tol(rated.elo, duel.elo, 0.2);
        ck_assert_double_eq_tol(rated.low, duel.low, 1e-4);
        ck_assert_double_eq_tol(rated.high, duel.high, 1e-4);
    }
}
END_TEST

START_TEST(two_players_have_the_duels_interval_up_to_a_sweep) {
    MatchScore score = {.pentanomial = {0, 0, 0, 0, 10}};
    EloEstimate better = {INFINITY, INFINITY, INFINITY};
    for (int lost = 0; lost < 40; lost++) {
        EloEstimate rated = rate_first(score), duel = match_elo(&score);
        ck_assert_double_eq_tol(rated.low, duel.low, 1e-4);
        ck_assert(lost == 0 || fabs(rated.high - duel.high) < 1e-4);
        ck_assert(rated.low < better.low && rated.high < better.high);
        better = rated;
        score.pentanomial[4 - lost % 4]--;
        score.pentanomial[3 - lost % 4]++;
    }
}
END_TEST

// The first player loses half a point after another, to two opponents in turn.
START_TEST(a_leaders_bounds_fall_with_its_score) {
    Pairing pairings[] = {{0, 1, {.pentanomial = {0, 0, 0, 0, 10}}},
                          {0, 2, {.pentanomial = {0, 0, 0, 0, 10}}},
                          {1, 2, {.pentanomial = {1, 1, 4, 1, 3}}}};
    EloEstimate better = {INFINITY, INFINITY, INFINITY}, ratings[3];
    for (int lost = 0; lost < 80; lost++) {
        ck_assert(ratings_fit(pairings, 3, 3, 2, ratings));
        ck_assert_msg(ratings[0].low < better.low && ratings[0].high < better.high, "at %d", lost);
        better = ratings[0];
        uint64_t *counts = pairings[lost % 2].score.pentanomial;
        counts[4 - lost / 2 % 4]--;
        counts[3 - lost / 2 % 4]++;
    }
}
END_TEST

enum { FIELD = 5, MATCHES = FIELD * (FIELD - 1) / 2 };
static const double CLOSE[FIELD] = {0, 60, -120, 200, 310};
static const double LOPSIDED[FIELD] = {0, 400, 800, 1200, -500};

// `link` is the chance that a pair's second game reuses the luck of the first: as it is if `link`
// is positive, and reversed, as after a lopsided opening, if it is negative.
static void simulate(Pairing *pairings, const double *truth, int pairs, double link,
                     Random *random) {
    for (size_t a = 0; a < FIELD; a++) {
        for (size_t b = a + 1; b < FIELD; b++, pairings++) {
            *pairings = (Pairing){.first = a, .second = b};
            double expected = 1 / (1 + pow(10, (truth[b] - truth[a]) / 400));
            double draws = fmin(0.03, fmin(expected, 1 - expected) / 2), luck = 0;
            for (int game = 0; game < 2 * pairs; game++) {
                if (game % 2 == 0 || random_unit(random) > fabs(link))
                    luck = random_unit(random);
                else if (link < 0)
                    luck = 1 - luck;
                match_add(&pairings->score, (luck < expected + draws) - (luck > expected - draws));
            }
        }
    }
}

static double coverage(const double *truth, int pairs, int linking) {
    enum { TRIALS = 1000 };
    Random random = {(uint64_t)linking};
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Pairing pairings[MATCHES];
        EloEstimate ratings[FIELD];
        simulate(pairings, truth, pairs, 0.8 * (linking - 1), &random);
        ck_assert(ratings_fit(pairings, MATCHES, FIELD, 0, ratings));
        for (int i = 1; i < FIELD; i++)
            covered += ratings[i].low < truth[i] && truth[i] < ratings[i].high;
    }
    double share = (double)covered / (TRIALS * (FIELD - 1));
    printf("%d pairs, ratings up to %g: %.1f%% covered\n", pairs, truth[3], 100 * share);
    fflush(stdout);
    return share;
}

START_TEST(intervals_cover_the_truth_however_pairs_are_linked) {
    ck_assert_double_eq_tol(coverage(CLOSE, 50, _i), 0.965, 0.015);
    ck_assert_double_ge(coverage(LOPSIDED, 10, _i), 0.95);
}
END_TEST

START_TEST(order_and_anchor_change_no_difference) {
    Random random = {7};
    Pairing pairings[MATCHES];
    Pairing reversed[MATCHES] = {0};
    simulate(pairings, CLOSE, 10, 0, &random);
    for (size_t i = 0; i < MATCHES; i++) {
        const Pairing *source = &pairings[MATCHES - 1 - i];
        reversed[i].first = FIELD - 1 - source->second;
        reversed[i].second = FIELD - 1 - source->first;
        for (int j = 0; j < 5; j++)
            reversed[i].score.pentanomial[j] = source->score.pentanomial[4 - j];
    }
    EloEstimate ratings[FIELD];
    EloEstimate mirrored[FIELD];
    EloEstimate moved[FIELD];
    ck_assert(ratings_fit(pairings, MATCHES, FIELD, 0, ratings));
    ck_assert(ratings_fit(reversed, MATCHES, FIELD, FIELD - 1, mirrored));
    ck_assert(ratings_fit(pairings, MATCHES, FIELD, 3, moved));
    for (int i = 0; i < FIELD; i++) {
        ck_assert_double_eq_tol(mirrored[FIELD - 1 - i].elo, ratings[i].elo, 1e-6);
        ck_assert_double_eq_tol(mirrored[FIELD - 1 - i].low, ratings[i].low, 1e-6);
        ck_assert_double_eq_tol(moved[i].elo, ratings[i].elo - ratings[3].elo, 1e-6);
    }
    ck_assert_double_eq_tol(moved[0].high, -ratings[3].low, 1e-6);
}
END_TEST

START_TEST(the_largest_field_of_clean_sweeps_is_finite_and_in_order) {
    enum { N = MAX_RATED_PLAYERS };
    Pairing *pairings = memory_new((size_t)N * N, sizeof *pairings);
    size_t count = 0;
    for (size_t a = 0; a < N; a++)
        for (size_t b = 0; b < a; b++)
            pairings[count++] = (Pairing){a, b, {.pentanomial = {0, 0, 0, 0, _i ? 1000000 : 1}}};
    EloEstimate ratings[N];
    ck_assert(ratings_fit(pairings, count, N, 0, ratings));
    for (size_t i = 1; i < N; i++)
        ck_assert(isfinite(ratings[i].high) && ratings[i].elo > ratings[i - 1].elo);
    free(pairings);
}
END_TEST

START_TEST(a_player_without_games_has_no_rating) {
    Pairing pairings[] = {{0, 1, {.pentanomial = {1, 2, 3, 4, 5}}}, {.first = 1, .second = 2}};
    EloEstimate ratings[3];
    ck_assert(!ratings_fit(pairings, 2, 3, 0, ratings));
    ck_assert(!ratings_fit(pairings, 0, 2, 0, ratings));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, two_players_have_a_closed_form);
    tcase_add_test(tests, two_players_agree_with_a_duel);
    tcase_add_test(tests, two_players_have_the_duels_interval_up_to_a_sweep);
    tcase_add_test(tests, a_leaders_bounds_fall_with_its_score);
    tcase_add_loop_test(tests, intervals_cover_the_truth_however_pairs_are_linked, 0, 3);
    tcase_add_test(tests, order_and_anchor_change_no_difference);
    tcase_add_loop_test(tests, the_largest_field_of_clean_sweeps_is_finite_and_in_order, 0, 2);
    tcase_add_test(tests, a_player_without_games_has_no_rating);
}
