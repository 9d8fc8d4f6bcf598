#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "farm/runs/utilisation.h"
#include "tests/support/suite.h"

static const struct {
    double seconds, play, train;
    int lag, learners, games;
    FarmSize farm;
    double workers_wait, trainer_waits;
    const char *advice;
} CASES[] = {
    {10,
     6,
     4,
     0,
     1,
     0,
     {2, false},
     0.4,
     0.6,
     "they take turns on the same cores, so no core is idle"},
    {10,
     5,
     5,
     0,
     1,
     0,
     {2, true},
     0.5,
     0.5,
     "--lag 1 would overlap self-play with training; self-play and training take about the same "
     "time"},
    {8, 2, 8, 1, 1, 0, {2, true}, 0.75, 0, "the trainer is the limit: --uses 1 would match them"},
    {8,
     8,
     2,
     1,
     1,
     0,
     {2, true},
     0,
     0.75,
     "the workers are the limit: 4.0 times as many, or --sims 8, would match them"},
    {10, 5, 4, 0, 16, 0, {16, true}, 0.1, 0.6, "training is shared out among 16 learners"},
    {10,
     1,
     4,
     0,
     16,
     0,
     {64, true},
     0.5,
     0.6,
     "the farm has 64 threads, and the run now keeps about 26 busy; --learners 60 would use them "
     "all"},
    {10,
     1,
     4,
     0,
     240,
     0,
     {256, true},
     0.5,
     0.6,
     "the farm has 256 threads, and the run now keeps about 154 busy; the manager is the limit, so "
     "only more --sims would use more"},
    {10,
     1,
     4,
     0,
     1,
     3000,
     {64, false},
     0.9,
     0.6,
     "the farm has 64 threads, and the run now keeps about 4 busy; --learners 10 would use more"},
    {10,
     1,
     4,
     0,
     10,
     3000,
     {64, false},
     0.5,
     0.6,
     "the farm has 64 threads, and the run now keeps about 16 busy; a new run --from this one, "
     "without --games, would use more"},
};

START_TEST(the_advice_names_the_setting_that_evens_out_recent_iterations) {
    Iteration iterations[15] = {{0}, {1, .seconds = 1000, .play_seconds = 1000}};
    for (int i = 2; i < 15; i++)
        iterations[i] = (Iteration){i, .seconds = CASES[_i].seconds, .play_seconds = CASES[_i].play,
                                    .train_seconds = CASES[_i].train};
    Run run = {.plan = plan_default(), .iterations = iterations, .iteration_count = 15};
    TrainSettings *settings = &run.plan.settings;
    settings->from_positions = 10000000;
    settings->sims = 32;
    settings->uses = 4;
    settings->lag = CASES[_i].lag;
    settings->learners = CASES[_i].learners;
    settings->games = CASES[_i].games;
    Utilisation utilisation = utilisation_of(&run, CASES[_i].farm);
    ck_assert_double_eq_tol(utilisation.workers_wait, CASES[_i].workers_wait, 1e-9);
    ck_assert_double_eq_tol(utilisation.trainer_waits, CASES[_i].trainer_waits, 1e-9);
    ck_assert_str_eq(utilisation.advice, CASES[_i].advice);
    run.iteration_count = 1;
    ck_assert(isnan(utilisation_of(&run, CASES[_i].farm).workers_wait));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_advice_names_the_setting_that_evens_out_recent_iterations, 0,
                        COUNT_OF(CASES));
}
