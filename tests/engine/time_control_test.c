#include "engine/time_control.h"

#include "base/memory.h"
#include "tests/support/suite.h"

static const GameClock CLOCKS[] = {
    {0.1, 0, 0}, {0.7, 0, 0}, {10, 0.1, 0}, {300, 0, 0}, {1, 1, 0}, {0.05, 5, 0}, {30, 0, 5},
};

// The worst case: the opponent always passes, and every move takes all that it may, and a delay.
START_TEST(the_clock_never_runs_out) {
    GameClock clock = CLOCKS[_i];
    int last = MAX(empties_solved_in(0), 10); // later moves take no time to speak of
    for (int empties = 60; empties > last; empties--) {
        Allowance allowance = game_clock_allow(clock, empties);
        ck_assert(allowance.usual > 0 && allowance.usual <= allowance.most);
        clock.left -= 1.05 * allowance.most;
        ck_assert_double_gt(clock.left, 0);
        clock.left += clock.increment;
        if (clock.moves > 0 && --clock.moves == 0)
            clock = CLOCKS[_i];
    }
}
END_TEST

START_TEST(a_short_clock_outlasts_delays_that_only_the_arbiter_counts) {
    const double unseen = 2e-4; // in each move
    GameClock clock = {0.05, 0, 0};
    double lost = 0;
    for (int empties = 60; empties > 0; empties -= 2) {
        clock.left -= game_clock_allow(clock, empties).most;
        lost += unseen;
        ck_assert_double_gt(clock.left, lost);
    }
}
END_TEST

START_TEST(most_of_the_time_goes_to_the_moves_before_the_solver_takes_over) {
    GameClock clock = {10, 0, 0};
    for (int empties = 60; empties > 24; empties -= 2)
        clock.left -= game_clock_allow(clock, empties).usual;
    ck_assert(clock.left > 0.5 && clock.left < 2.5);
}
END_TEST

START_TEST(an_increment_and_the_last_move_of_a_period_are_spent) {
    ck_assert_double_gt(game_clock_allow((GameClock){2, 2, 0}, 50).usual, 1.5);
    ck_assert_double_gt(game_clock_allow((GameClock){2, 0, 1}, 50).usual, 1.5);
}
END_TEST

START_TEST(a_clock_that_has_run_out_allows_an_instant) {
    Allowance allowance = game_clock_allow((GameClock){-3, 1, 0}, 40);
    ck_assert(allowance.usual > 0 && allowance.most < 1e-3);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_clock_never_runs_out, 0, COUNT_OF(CLOCKS));
    tcase_add_test(tests, a_short_clock_outlasts_delays_that_only_the_arbiter_counts);
    tcase_add_test(tests, most_of_the_time_goes_to_the_moves_before_the_solver_takes_over);
    tcase_add_test(tests, an_increment_and_the_last_move_of_a_period_are_spent);
    tcase_add_test(tests, a_clock_that_has_run_out_allows_an_instant);
}
