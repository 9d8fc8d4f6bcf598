#include "farm/stats/match.h"

#include <math.h>

#include "tests/support/suite.h"

// The counts and answers are those of fastchess's tests.
START_TEST(matches_reference_values) {
    EloEstimate elo = match_elo(&(MatchScore){.pentanomial = {34, 54, 63, 64, 75}});
    ck_assert_double_eq_tol(elo.elo, 55.58, 0.005);
    ck_assert_double_eq_tol((elo.high - elo.low) / 2, 27.65, 0.005);
    elo = match_elo(&(MatchScore){.pentanomial = {332, 433, 498, 333, 334}});
    ck_assert_double_eq_tol(elo.elo, -8.64, 0.005);
    ck_assert_double_eq_tol((elo.high - elo.low) / 2, 10.33, 0.005);
}
END_TEST

START_TEST(counts_games_and_pairs) {
    MatchScore match = {0};
    const int margins[] = {10, -4, 0, 2, -64, 0, 6};
    for (int i = 0; i < 7; i++)
        match_add(&match, margins[i]);
    ck_assert(match.wins == 3 && match.draws == 2 && match.losses == 2);
    ck_assert_int_eq(match.margin_sum, -50);
    ck_assert_mem_eq(match.pentanomial, ((uint64_t[]){0, 1, 1, 1, 0}), sizeof match.pentanomial);
    ck_assert_double_eq(match_score(&match), 4.0 / 7);
}
END_TEST

static EloEstimate elo_after(int games, int margin) {
    MatchScore match = {0};
    for (int i = 0; i < games; i++)
        match_add(&match, margin);
    return match_elo(&match);
}

START_TEST(no_pair_sets_no_limit) {
    EloEstimate elo = elo_after(0, 0);
    ck_assert(elo.elo == 0 && elo.low == -INFINITY && elo.high == INFINITY);
    elo = elo_after(1, 2);
    ck_assert(elo.elo == INFINITY && elo.low == -INFINITY && elo.high == INFINITY);
}
END_TEST

// 50 won pairs have a chance of 2.5% at a score of 0.9289, which is 446.4 Elo.
START_TEST(a_sweep_has_one_finite_bound) {
    EloEstimate won = elo_after(100, 2);
    ck_assert(won.elo == INFINITY && won.high == INFINITY);
    ck_assert_double_eq_tol(won.low, 446.4, 0.1);
    EloEstimate lost = elo_after(100, -2);
    ck_assert(lost.elo == -INFINITY && lost.low == -INFINITY);
    ck_assert_double_eq_tol(lost.high, -446.4, 0.1);
}
END_TEST

START_TEST(one_point_for_the_loser_sets_both_bounds) {
    EloEstimate elo = match_elo(&(MatchScore){.pentanomial = {0, 0, 1, 0, 49}});
    ck_assert(elo.low < elo.elo && elo.elo < elo.high && isfinite(elo.high));
    EloEstimate other = match_elo(&(MatchScore){.pentanomial = {49, 0, 1, 0, 0}});
    ck_assert_double_eq_tol(other.low, -elo.high, 1e-6);
}
END_TEST

START_TEST(draws_narrow_the_interval_without_closing_it) {
    EloEstimate few = elo_after(10, 0);
    EloEstimate many = elo_after(1000, 0);
    ck_assert(few.elo == 0 && many.elo == 0);
    ck_assert(isfinite(few.high) && few.high > many.high && many.high > 0);
    ck_assert_double_eq_tol(few.low, -few.high, 1e-9);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, matches_reference_values);
    tcase_add_test(tests, counts_games_and_pairs);
    tcase_add_test(tests, no_pair_sets_no_limit);
    tcase_add_test(tests, a_sweep_has_one_finite_bound);
    tcase_add_test(tests, one_point_for_the_loser_sets_both_bounds);
    tcase_add_test(tests, draws_narrow_the_interval_without_closing_it);
}
