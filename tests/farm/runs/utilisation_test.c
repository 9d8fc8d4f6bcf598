#include <math.h>
#include <string.h>

#include "farm/runs/utilisation.h"
#include "tests/support/suite.h"

static const struct {
    double seconds, play, train;
    int lag;
    bool remote;
    double workers_wait, trainer_waits;
    const char *advice;
} CASES[] = {
    {10, 6, 4, 0, false, 0.4, 0.6, "they take turns on the same cores, so no core is idle"},
    {10, 5, 5, 0, true, 0.5, 0.5,
     "--lag 1 would overlap self-play with training; self-play and training take about the same "
     "time"},
    {8, 2, 8, 1, true, 0.75, 0,
     "the trainer is the limit: --sims 128 or --uses 1 would match them"},
    {8, 8, 2, 1, true, 0, 0.75,
     "the workers are the limit: 4.0 times as many, or --sims 8, would match them"},
};

START_TEST(the_advice_names_the_setting_that_evens_out_recent_iterations) {
    Iteration iterations[15] = {{0}, {.seconds = 1000, .play_seconds = 1000}};
    for (int i = 2; i < 15; i++)
        iterations[i] = (Iteration){.seconds = CASES[_i].seconds,
                                    .play_seconds = CASES[_i].play,
                                    .train_seconds = CASES[_i].train};
    TrainSettings settings = {.sims = 32, .uses = 4, .lag = CASES[_i].lag};
    Utilisation utilisation = utilisation_of(iterations, 15, &settings, CASES[_i].remote);
    ck_assert_double_eq_tol(utilisation.workers_wait, CASES[_i].workers_wait, 1e-9);
    ck_assert_double_eq_tol(utilisation.trainer_waits, CASES[_i].trainer_waits, 1e-9);
    ck_assert_str_eq(utilisation.advice, CASES[_i].advice);
    ck_assert(isnan(utilisation_of(iterations, 1, &settings, true).workers_wait));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_advice_names_the_setting_that_evens_out_recent_iterations, 0,
                        sizeof CASES / sizeof CASES[0]);
}
