#include "farm/tune/spsa.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "farm/stats/match.h"
#include "tests/support/suite.h"

enum { COUNT = 5 };

static const Range RANGES[COUNT] = {
    {"real", false, -1, 3, 2.5}, {"scale", false, 0.01, 10, 5}, {"whole", true, 0, 40, 4},
    {"few", true, 1, 5, 5},      {"beyond", false, 0, 1, 0.2},
};
static const double OPTIMUM[COUNT] = {0.4, 0.2, 25, 2, 1};

// The first two interact, and the last would be best outside its range.
static double elo_of(const double *values) {
    double real = (values[0] - OPTIMUM[0]) / 4, scale = log(values[1] / OPTIMUM[1]) / log(1000);
    return -400 * (real * real + scale * scale + 0.5 * real * scale) -
           300 * pow((values[2] - OPTIMUM[2]) / 40, 2) - 20 * pow(values[3] - OPTIMUM[3], 2) +
           100 * values[4];
}

static SpsaPlan plan_of(uint64_t seed, uint32_t games, int parallel) {
    return (SpsaPlan){RANGES, COUNT, seed, games, parallel, 0.2, 1};
}

// Each game is won or lost by chance.
static int play(const Spsa *spsa, uint32_t step, double steepness) {
    double players[2][COUNT];
    spsa_players(spsa, step, players[0], players[1]);
    bool allowed = true;
    for (int i = 0; i < 2 * COUNT; i++) {
        double value = players[i / COUNT][i % COUNT];
        const Range *range = &RANGES[i % COUNT];
        allowed &= value >= range->low && value <= range->high &&
                   (!range->is_whole || value == floor(value)) &&
                   players[0][i % COUNT] != players[1][i % COUNT];
    }
    if (!allowed)
        ck_abort_msg("step %u has a wrong value", step);
    double chance = score_of_elo(steepness * (elo_of(players[0]) - elo_of(players[1])));
    Random random = random_stream(~spsa->plan.seed, step, 0);
    int lead = 0;
    for (uint32_t i = spsa_games_before(spsa, step); i < spsa_games_before(spsa, step + 1); i++)
        lead += random_unit(&random) < chance ? 1 : -1;
    return lead;
}

// It begins each step as early as it can, or else as late.
static Spsa simulate(SpsaPlan plan, double steepness, bool is_eager, uint32_t *most_open) {
    Spsa spsa = spsa_new(&plan);
    int leads[MAX_OPEN_STEPS] = {0};
    *most_open = 0;
    for (uint32_t begun = 0; spsa.done < spsa.steps;) {
        for (; spsa_can_begin(&spsa, begun) && (is_eager || begun == spsa.done); begun++)
            leads[begun % MAX_OPEN_STEPS] = play(&spsa, begun, steepness);
        *most_open = MAX(*most_open, begun - spsa.done);
        spsa_learn(&spsa, leads[spsa.done % MAX_OPEN_STEPS]);
    }
    return spsa;
}

START_TEST(it_finds_the_optimum_through_the_noise_of_games) {
    static const struct {
        uint32_t games;
        int parallel;
        double steepness, most_loss; // in Elo, before the steepness
    } CASES[] = {{4000, 64, 1, 60}, {40000, 64, 1, 4}, {40000, 64, 8, 4}, {80000, 1024, 1, 4}};
    double starts[COUNT], worst = 0;
    for (int i = 0; i < COUNT; i++)
        starts[i] = RANGES[i].start;
    ck_assert_double_gt(elo_of(OPTIMUM) - elo_of(starts), 500);
    for (uint64_t seed = 1; seed <= 20; seed++) {
        Spsa spsa = simulate(plan_of(seed, CASES[_i].games, CASES[_i].parallel),
                             CASES[_i].steepness, true, &(uint32_t){0});
        double best[COUNT];
        spsa_best(&spsa, best);
        double loss = elo_of(OPTIMUM) - elo_of(best);
        worst = MAX(worst, loss);
        spsa_free(&spsa);
    }
    ck_assert_double_lt(worst, CASES[_i].most_loss);
}
END_TEST

START_TEST(neither_the_farm_nor_the_length_changes_the_path) {
    uint32_t open, alone;
    Spsa eager = simulate(plan_of(1, 20000, 64), 1, true, &open);
    Spsa shorter = simulate(plan_of(1, 8000, 64), 1, false, &alone);
    ck_assert_mem_eq(eager.places, shorter.places, (shorter.steps + 1) * sizeof(double[COUNT]));
    ck_assert_uint_eq(alone, 1);
    ck_assert_uint_gt(open * eager.step_games, 600);
    spsa_free(&eager);
    spsa_free(&shorter);
}
END_TEST

START_TEST(as_many_games_as_were_asked_for_begin_at_once) {
    static const int PARALLEL[] = {64, 100, 1000, 16384};
    uint32_t open;
    Spsa spsa = simulate(plan_of(1, 400002, PARALLEL[_i]), 1, true, &open);
    ck_assert_uint_le(open, MAX_OPEN_STEPS);
    ck_assert_uint_eq(spsa_games_before(&spsa, spsa.steps), 400002);
    spsa.done = 0;
    uint32_t begun = 0;
    while (spsa_can_begin(&spsa, begun))
        begun++;
    ck_assert_double_ge(begun * spsa.step_games, 0.95 * PARALLEL[_i]);
    spsa_free(&spsa);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, it_finds_the_optimum_through_the_noise_of_games, 0, 4);
    tcase_add_test(tests, neither_the_farm_nor_the_length_changes_the_path);
    tcase_add_loop_test(tests, as_many_games_as_were_asked_for_begin_at_once, 0, 4);
}
