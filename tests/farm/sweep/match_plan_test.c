// Sweeps whose true strengths are known: the real plan of matches, made-up games, the real fit.
#include "farm/sweep/match_plan.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "farm/stats/seed_groups.h"
#include "tests/support/suite.h"

enum { VARIANTS = 3, SEEDS = 3, RUNS = VARIANTS * SEEDS, NETS = 2 * RUNS, GAMES = 200 };
enum { PLENTY = 20000 }; // the games of two nets on 8x8

static const double MEANS[VARIANTS] = {0, 60, -150};

// Net i is the final one of run i, and net RUNS + i an earlier one.
typedef struct {
    Random random;
    double elo[NETS];
    Entrant entrants[NETS];
    MatchPlan plan;
} Sweep;

static double normal(Random *random) {
    double radius = sqrt(-2 * log((double)random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

static void draw_nets(Sweep *sweep, double spread) {
    for (size_t run = 0; run < RUNS; run++) {
        sweep->elo[run] = MEANS[run / SEEDS] + spread * normal(&sweep->random);
        sweep->elo[RUNS + run] = sweep->elo[run] - 250;
        sweep->entrants[run] = (Entrant){true, 0};
        sweep->entrants[RUNS + run] = (Entrant){false, run};
    }
}

// A pair's two games share their luck in part: a third of them are decided by one draw, which as
// an opening does helps one colour.
static void play(Sweep *sweep, size_t match) {
    Pairing *pairing = &sweep->plan.pairings[match];
    double chance = score_of_elo(sweep->elo[pairing->first] - sweep->elo[pairing->second]);
    for (uint32_t game = 0; game < sweep->plan.matches[match].games; game += 2) {
        double first = random_unit(&sweep->random), second = random_unit(&sweep->random);
        if (random_below(&sweep->random, 3) == 0)
            second = 1 - first;
        match_add(&pairing->score, first < chance ? 1 : -1);
        match_add(&pairing->score, second < chance ? 1 : -1);
    }
}

static void rate(Sweep *sweep, size_t nets, uint32_t games) {
    for (size_t played = sweep->plan.count;;) {
        match_plan_extend(&sweep->plan, sweep->entrants, nets, games);
        if (played == sweep->plan.count)
            return;
        for (; played < sweep->plan.count; played++)
            play(sweep, played);
    }
}

static bool covers(EloEstimate estimate, double truth) {
    return estimate.low <= truth && truth <= estimate.high;
}

// The luck of the games moves a final net by about 15 Elo.
START_TEST(intervals_cover_the_truth_with_three_seeds) {
    enum { TRIALS = 1000 };
    static const double SPREADS[] = {0, 8, 30, 150};
    static const size_t PLAYERS[RUNS] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    Sweep sweep = {.random = random_stream(1, (uint64_t)_i, 0), .plan.most_games = PLENTY};
    int means[VARIANTS] = {0}, leads = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        draw_nets(&sweep, SPREADS[_i]);
        rate(&sweep, NETS, GAMES);
        RatingScale *scale = rating_scale_fit(sweep.plan.pairings, sweep.plan.count, NETS, 0);
        SeedGroup groups[VARIANTS];
        for (size_t i = 0; i < VARIANTS; i++) {
            groups[i] = (SeedGroup){PLAYERS + i * SEEDS, SEEDS};
            means[i] += covers(seed_group_elo(scale, groups[i]), MEANS[i] - sweep.elo[0]);
        }
        for (size_t i = 0; i < VARIANTS; i++) {
            size_t next = (i + 1) % VARIANTS;
            leads +=
                covers(seed_group_lead(scale, groups[i], groups[next]), MEANS[i] - MEANS[next]);
        }
        rating_scale_free(scale);
        match_plan_free(&sweep.plan);
    }
    double of_means = (means[0] + means[1] + means[2]) / (3.0 * TRIALS);
    double of_leads = leads / (3.0 * TRIALS), of_anchored = means[0] / (double)TRIALS;
    printf("spread %g: %.1f%% of means (%.1f%% of those with the net at 0), %.1f%% of leads\n",
           SPREADS[_i], 100 * of_means, 100 * of_anchored, 100 * of_leads);
    // Without any spread they are a little wide, since three seeds cannot show that there is none.
    double most = SPREADS[_i] < 15 ? 0.99 : 0.975;
    ck_assert(of_means > 0.93 && of_means < most);
    ck_assert(of_leads > 0.93 && of_leads < most);
    ck_assert(of_anchored > 0.91);
}
END_TEST

START_TEST(only_a_new_net_asks_for_games) {
    Sweep sweep = {.random = {2}, .plan.most_games = PLENTY};
    draw_nets(&sweep, 30);
    rate(&sweep, RUNS - 1, GAMES);
    size_t before = sweep.plan.count;
    rate(&sweep, RUNS - 1, GAMES);
    ck_assert_uint_eq(sweep.plan.count, before);
    rate(&sweep, RUNS, GAMES);
    uint32_t games = 0;
    for (size_t i = before; i < sweep.plan.count; i++) {
        ck_assert_uint_eq(sweep.plan.pairings[i].first, RUNS - 1);
        games += sweep.plan.matches[i].games;
    }
    ck_assert_uint_eq(games, GAMES);
    match_plan_free(&sweep.plan);
}
END_TEST

START_TEST(a_hopeless_net_at_zero_blurs_no_lead) {
    Sweep sweep = {.random = {3}, .plan.most_games = PLENTY};
    draw_nets(&sweep, 0);
    sweep.elo[0] = -3000;
    rate(&sweep, RUNS, 2000);
    RatingScale *scale = rating_scale_fit(sweep.plan.pairings, sweep.plan.count, RUNS, 0);
    EloEstimate lead = seed_group_lead(scale, (SeedGroup){(size_t[]){3, 4, 5}, SEEDS},
                                       (SeedGroup){(size_t[]){6, 7, 8}, SEEDS});
    ck_assert_double_eq_tol(lead.elo, MEANS[1] - MEANS[2], 30);
    ck_assert_double_lt(lead.high - lead.low, 100);
    rating_scale_free(scale);
    match_plan_free(&sweep.plan);
}
END_TEST

START_TEST(two_nets_play_no_more_games_than_their_openings_give) {
    enum { FEW = 100 };
    Sweep sweep = {.random = {4}, .plan.most_games = FEW};
    draw_nets(&sweep, 30);
    rate(&sweep, NETS, 70);
    rate(&sweep, NETS, 10000);
    uint32_t games[NETS][NETS] = {0};
    for (size_t i = 0; i < sweep.plan.count; i++) {
        const Pairing *it = &sweep.plan.pairings[i];
        games[MAX(it->first, it->second)][MIN(it->first, it->second)] +=
            sweep.plan.matches[i].games;
    }
    for (size_t a = 0; a < NETS; a++)
        for (size_t b = 0; b < a; b++)
            ck_assert_uint_eq(games[a][b], FEW);
    ck_assert_uint_eq(match_plan_games_left(&sweep.plan, sweep.entrants, NETS, 10000), 0);
    match_plan_free(&sweep.plan);
}
END_TEST

START_TEST(a_lone_net_plays_nothing) {
    Sweep sweep = {.plan.most_games = PLENTY};
    draw_nets(&sweep, 0);
    rate(&sweep, 1, GAMES);
    ck_assert_uint_eq(sweep.plan.count, 0);
}
END_TEST

START_TEST(students_deviates_are_those_of_the_tables) {
    static const double TABLE[][2] = {{1, 12.7062}, {2, 4.3027},   {3, 3.1824},   {4, 2.7764},
                                      {10, 2.2281}, {100, 1.9840}, {1000, 1.9623}};
    for (size_t i = 0; i < COUNT_OF(TABLE); i++)
        ck_assert_double_eq_tol(student_deviate(TABLE[i][0]), TABLE[i][1], 2e-4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, intervals_cover_the_truth_with_three_seeds, 0, 4);
    tcase_add_test(tests, only_a_new_net_asks_for_games);
    tcase_add_test(tests, a_hopeless_net_at_zero_blurs_no_lead);
    tcase_add_test(tests, two_nets_play_no_more_games_than_their_openings_give);
    tcase_add_test(tests, a_lone_net_plays_nothing);
    tcase_add_test(tests, students_deviates_are_those_of_the_tables);
}
