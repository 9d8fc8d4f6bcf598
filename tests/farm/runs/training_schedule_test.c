#include "farm/runs/run.h"
#include "farm/runs/training_schedule.h"
#include "tests/support/suite.h"

enum { ITERATIONS = 300 };

START_TEST(the_default_starts_alone_and_has_16_learners_and_a_lag_past_100000_games) {
    TrainSettings settings = plan_default().settings;
    ck_assert_int_eq(schedule_learners(&settings, 1), 1);
    ck_assert_int_eq(schedule_lag(&settings, 1), 0);
    uint32_t played = 0;
    for (int i = 1; i <= ITERATIONS; played += schedule_games(&settings, i++)) {
        int learners = schedule_learners(&settings, i);
        ck_assert_int_le(learners, schedule_learners(&settings, i + 1));
        ck_assert_int_le(schedule_lag(&settings, i), learners > 1);
        if (played > 100000)
            ck_assert(learners == 16 && schedule_lag(&settings, i) == 1);
    }
    ck_assert_uint_gt(played, 1000000);
}
END_TEST

START_TEST(only_the_iterations_of_learners_grow_past_20000_games) {
    static const struct {
        int learners;
        uint32_t most;
    } CASES[] = {{1, 20000}, {2, 20000}, {0, 40000}, {64, 160000}};
    TrainSettings settings = plan_default().settings;
    settings.learners = CASES[_i].learners;
    uint32_t played = 0;
    for (int i = 1; i <= ITERATIONS; played += schedule_games(&settings, i++))
        if (schedule_games(&settings, i) > 20000)
            ck_assert_uint_le(schedule_games(&settings, i), played / 24);
    ck_assert_uint_eq(schedule_games(&settings, 44), 20000);
    ck_assert_uint_eq(schedule_games(&settings, 1000000000), CASES[_i].most);
}
END_TEST

START_TEST(a_resnet_always_has_one_trainer) {
    TrainSettings settings = plan_default().settings;
    settings.net = "resnet:1x16";
    settings.games = _i * 20000;
    settings.from_positions = MAX_FROM_POSITIONS;
    for (int i = 1; i <= ITERATIONS; i++)
        ck_assert(schedule_learners(&settings, i) == 1 && schedule_lag(&settings, i) == 0);
}
END_TEST

START_TEST(what_the_first_net_has_learned_from_counts) {
    TrainSettings fresh = plan_default().settings;
    fresh.games = 20000;
    TrainSettings onward = fresh;
    onward.from_positions = 50000000;
    ck_assert_int_eq(schedule_learners(&fresh, 1), 1);
    ck_assert_int_eq(schedule_learners(&onward, 1), 16);
    ck_assert_int_eq(schedule_lag(&onward, 2), 1);
}
END_TEST

START_TEST(learners_that_are_asked_for_each_get_a_game) {
    TrainSettings settings = plan_default().settings;
    settings.learners = 1;
    ck_assert_int_eq(schedule_learners(&settings, ITERATIONS), 1);
    settings.learners = 64;
    ck_assert_int_eq(schedule_learners(&settings, 2), 2);
    ck_assert_int_eq(schedule_learners(&settings, 18), 15);
    for (int i = 19; i <= ITERATIONS; i++)
        ck_assert_int_eq(schedule_learners(&settings, i), 64);
    ck_assert_int_eq(schedule_lag(&settings, 13), 0);
    ck_assert_int_eq(schedule_lag(&settings, ITERATIONS), 1);
    settings.games = 5;
    settings.lag = 3;
    ck_assert_int_eq(schedule_learners(&settings, 1), 5);
    ck_assert_int_eq(schedule_lag(&settings, ITERATIONS), 3);
}
END_TEST

START_TEST(a_round_has_the_batch_that_was_asked_for_and_a_falling_rate) {
    TrainSettings settings = plan_default().settings;
    settings.learners = 4;
    settings.batch = 7;
    Round early = schedule_round(&settings, 4, 0), late = schedule_round(&settings, 99, 50000000);
    ck_assert(early.batch == 7 && late.batch == 7 && early.learners == 4);
    ck_assert(late.rate > 0 && late.rate < early.rate);
}
END_TEST

START_TEST(self_play_grows_warmer_and_then_deeper) {
    static const struct {
        uint64_t games;
        int from_positions, sims, moves;
        double temperature;
    } CASES[] = {{0, 0, 10, 20, 1},       {120000, 0, 10, 20, 1},    {480000, 0, 10, 28, 2},
                 {4000000, 0, 20, 34, 3}, {0, 460800001, 30, 34, 3}, {UINT64_MAX, 0, 64, 34, 3}};
    TrainSettings settings = plan_default().settings;
    settings.from_positions = CASES[_i].from_positions;
    settings = schedule_selfplay(settings, CASES[_i].games);
    ck_assert_int_eq(settings.sims, CASES[_i].sims);
    ck_assert_int_eq(settings.exploration.temperature_moves, CASES[_i].moves);
    ck_assert_double_eq(settings.exploration.temperature, CASES[_i].temperature);
}
END_TEST

START_TEST(self_play_stays_as_it_is_when_told_to_and_for_other_kinds_or_roots) {
    TrainSettings settings = plan_default().settings;
    settings.net = (const char *[]){"pattern2", "pattern", "resnet:1x16", "pattern2"}[_i];
    settings.root = _i == 3 ? ROOT_PUCT : ROOT_GUMBEL;
    if (_i == 0) {
        settings.sims = 10;
        settings.warming = 1;
    }
    settings = schedule_selfplay(settings, 100000000);
    ck_assert(settings.sims == 10 && settings.exploration.temperature == 1 &&
              settings.exploration.temperature_moves == 20);
}
END_TEST

START_TEST(warming_stays_within_what_a_job_can_hold) {
    TrainSettings settings = plan_default().settings;
    settings.exploration.temperature = MAX_TEMPERATURE;
    settings.exploration.temperature_moves = SQUARES;
    ExplorationOptions warm = schedule_selfplay(settings, 100000000).exploration;
    ck_assert(warm.temperature == MAX_TEMPERATURE && warm.temperature_moves == SQUARES);
}
END_TEST

// Otherwise its games would depend on when a run was stopped.
START_TEST(an_iteration_has_the_same_self_play_from_the_moment_that_it_can_be_played) {
    enum { ASKED = 30 };
    Iteration iterations[ASKED + 5];
    for (int i = 0; i < ASKED + 5; i++)
        iterations[i] = (Iteration){i, .games = 1000000 * (uint64_t)i};
    Run run = {.plan = plan_default(), .iterations = iterations};
    for (int latest = ASKED - 1 - MAX_LAG; latest < ASKED + 5; latest++) {
        run.iteration_count = (size_t)latest + 1;
        ck_assert_int_eq(run_settings_at(&run, ASKED).sims, 45);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, self_play_grows_warmer_and_then_deeper, 0, 6);
    tcase_add_loop_test(tests, self_play_stays_as_it_is_when_told_to_and_for_other_kinds_or_roots,
                        0, 4);
    tcase_add_test(tests, warming_stays_within_what_a_job_can_hold);
    tcase_add_test(tests,
                   an_iteration_has_the_same_self_play_from_the_moment_that_it_can_be_played);
    tcase_add_test(tests, the_default_starts_alone_and_has_16_learners_and_a_lag_past_100000_games);
    tcase_add_loop_test(tests, only_the_iterations_of_learners_grow_past_20000_games, 0, 4);
    tcase_add_loop_test(tests, a_resnet_always_has_one_trainer, 0, 2);
    tcase_add_test(tests, what_the_first_net_has_learned_from_counts);
    tcase_add_test(tests, learners_that_are_asked_for_each_get_a_game);
    tcase_add_test(tests, a_round_has_the_batch_that_was_asked_for_and_a_falling_rate);
}
