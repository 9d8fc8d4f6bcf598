#include <math.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/runs/rating_plan.h"
#include "farm/stats/ratings.h"
#include "tests/support/suite.h"

enum { MOST_ITERATIONS = 1000 };

static const double ELO_PER_DOUBLING = 60;

// A run in memory, but for empty files in place of its rated nets.
static Run new_run(void) {
    Error error;
    Run run = {.folder = path_format("%s", scratch_path("run")),
               .plan = plan_default(),
               .iterations = memory_new(MOST_ITERATIONS + 1, sizeof(Iteration)),
               .iteration_count = 1,
               .ratings.items = memory_new(MAX_RATED_PLAYERS, sizeof(RatedNet))};
    ASSERT_OK(folder_make(path_format("%s/nets", run.folder.text).text, &error));
    return run;
}

static void free_run(Run *run) {
    free(run->iterations);
    free(run->ratings.items);
}

static void add_iteration(Run *run) {
    int number = (int)run->iteration_count;
    uint64_t games = run_latest(run)->games + run_games(run, number);
    run->iterations[run->iteration_count++] =
        (Iteration){.number = number, .games = games, .weights = hasher_finish(hasher_start())};
}

static double doublings(const Run *run, int from, int to) {
    return log2((double)run->iterations[to].games / (double)run->iterations[from].games);
}

// Each match ends as ELO_PER_DOUBLING predicts.
static void rate_if_due(Run *run, bool last) {
    Error error;
    RatedNet net;
    if (!rating_plan(run, last, &net))
        return;
    for (RatingMatch *match = net.matches; match < net.matches + net.match_count; match++) {
        uint64_t pairs = match->games / 2, *results = match->score.pentanomial;
        double lead = ELO_PER_DOUBLING * doublings(run, match->opponent, net.iteration);
        results[4] = (uint64_t)round(score_of_elo(lead) * (double)pairs);
        results[0] = pairs - results[4];
    }
    net.place = 1;
    ASSERT_OK(file_write(run_net_file(run, net.iteration).text, "", 0, &error));
    run->ratings.items[run->ratings.count++] = net;
    rating_fit(run, run->ratings.count - 1);
}

static void extend(Run *run, int total) {
    while (run_latest(run)->number < total) {
        add_iteration(run);
        rate_if_due(run, run_latest(run)->number == total);
    }
}

// Of the simulations of self-play, and of training at three for each use.
static double rating_share(const Run *run) {
    const TrainSettings *settings = &run->plan.settings;
    double games = 0;
    for (size_t i = 0; i < run->ratings.count; i++)
        for (int k = 0; k < run->ratings.items[i].match_count; k++)
            games += run->ratings.items[i].matches[k].games;
    return games * 32 / (double)run_latest(run)->games / (settings->sims + 3 * settings->uses);
}

static const RatedNet *newest(const Run *run) {
    return &run->ratings.items[run->ratings.count - 1];
}

static const int SIMS[] = {1, 10, 400};

START_TEST(a_run_of_any_length_pays_its_share_and_rates_its_last_net) {
    for (int total = 30; total < 200; total += 23) {
        Run run = new_run();
        run.plan.settings.sims = SIMS[_i];
        extend(&run, total);
        ck_assert_double_le(rating_share(&run), 0.025);
        ck_assert_int_eq(newest(&run)->iteration, total);
        ck_assert_double_le((double)run.ratings.count, 2 + 2 * doublings(&run, 1, total));
        free_run(&run);
    }
}
END_TEST

START_TEST(many_small_extensions_pay_no_more) {
    Run run = new_run();
    run.plan.settings.sims = SIMS[_i];
    for (int total = 1; total <= MOST_ITERATIONS; total++) {
        extend(&run, total);
        ck_assert_double_le(rating_share(&run), 0.025);
    }
    ck_assert_double_le((double)run.ratings.count, 4 * doublings(&run, 1, MOST_ITERATIONS));
    ck_assert_double_le(doublings(&run, newest(&run)->iteration, MOST_ITERATIONS), 0.5);
    free_run(&run);
}
END_TEST

START_TEST(a_short_run_plays_no_match) {
    Run run = new_run();
    extend(&run, 8);
    ck_assert_double_eq(rating_share(&run), 0);
    free_run(&run);
}
END_TEST

START_TEST(a_run_that_had_no_ratings_pays_only_for_what_follows) {
    Run run = new_run();
    run.plan.settings.learners = 1; // as in version 1
    while (run_latest(&run)->number < 100)
        add_iteration(&run);
    rate_if_due(&run, false);
    extend(&run, 102);
    ck_assert(run.ratings.count == 2 && run.ratings.items[0].iteration == 100);
    ck_assert_uint_lt(newest(&run)->matches[0].games, 600);
    ck_assert(isnan(newest(&run)->doubling.elo));
    free_run(&run);
}
END_TEST

START_TEST(ratings_and_the_last_doubling_find_the_true_gain) {
    Run run = new_run();
    extend(&run, 60 + 7 * _i);
    const RatedNet *net = newest(&run);
    double gain =
        ELO_PER_DOUBLING * doublings(&run, run.ratings.items[0].iteration, net->iteration);
    ck_assert_double_eq_tol(net->elo.elo, gain, 8);
    ck_assert(net->elo.low < gain && gain < net->elo.high);
    ck_assert_double_eq_tol(net->doubling.elo, ELO_PER_DOUBLING, 1);
    ck_assert_double_lt(net->doubling.high - net->doubling.low, (net->elo.high - net->elo.low) / 2);
    free_run(&run);
}
END_TEST

START_TEST(only_nets_on_disk_are_played) {
    Run run = new_run();
    extend(&run, 40);
    while (run_latest(&run)->number < 70)
        add_iteration(&run);
    RatedNet net;
    for (int back = 0; back < RATED_NETS_KEPT - 1; back++) {
        int number = newest(&run)[-back].iteration;
        ck_assert(rating_plan(&run, true, &net) && net.matches[0].opponent == number);
        unlink(run_net_file(&run, number).text);
    }
    ck_assert(rating_plan(&run, true, &net) && net.match_count == 0);
    free_run(&run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_run_of_any_length_pays_its_share_and_rates_its_last_net, 0,
                        COUNT_OF(SIMS));
    tcase_add_loop_test(tests, many_small_extensions_pay_no_more, 0, COUNT_OF(SIMS));
    tcase_add_test(tests, a_short_run_plays_no_match);
    tcase_add_test(tests, a_run_that_had_no_ratings_pays_only_for_what_follows);
    tcase_add_loop_test(tests, ratings_and_the_last_doubling_find_the_true_gain, 0, 4);
    tcase_add_test(tests, only_nets_on_disk_are_played);
}
