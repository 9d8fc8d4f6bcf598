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

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_default_starts_alone_and_has_16_learners_and_a_lag_past_100000_games);
    tcase_add_loop_test(tests, only_the_iterations_of_learners_grow_past_20000_games, 0, 4);
    tcase_add_loop_test(tests, a_resnet_always_has_one_trainer, 0, 2);
    tcase_add_test(tests, what_the_first_net_has_learned_from_counts);
    tcase_add_test(tests, learners_that_are_asked_for_each_get_a_game);
    tcase_add_test(tests, a_round_has_the_batch_that_was_asked_for_and_a_falling_rate);
}
