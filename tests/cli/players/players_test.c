#include "cli/players/players.h"

#include "base/cpu.h"
#include "base/file.h"
#include "base/memory.h"
#include "net/files/weight_file.h"
#include "tests/support/suite.h"

static const Call call = {.common = {.size = 8}};

static Hash write_net(const char *name, int size) {
    Error error;
    Model *model = model_synthetic(size, 1);
    ASSERT_OK(weight_file_write(scratch_path(name), model, NULL, &error));
    Hash hash = model_hash(model);
    model_release(model);
    return hash;
}

static Player load(const char *name, int expected_size) {
    Error error;
    NamedPlayer named;
    int size;
    ASSERT_OK(players_load(&call, &name, 1, &named, &size, &error));
    ck_assert_int_eq(size, expected_size);
    players_free(&named, 1);
    return named.player;
}

START_TEST(reads_built_in_names) {
    ck_assert_int_eq(load("random", 8).kind, PLAYER_RANDOM);
    ck_assert_int_eq(load("perfect", 8).kind, PLAYER_PERFECT);
    ck_assert_int_eq(load("minimax", 8).depth, 4);
    Player player = load("minimax, depth=2,exact=10", 8);
    ck_assert(player.kind == PLAYER_MINIMAX && player.depth == 2 && player.exact == 10);
    player = load("gtp:engine --levels a,b=1", 8);
    ck_assert_str_eq(player.command, "engine --levels a,b=1");
}
END_TEST

START_TEST(a_path_may_look_like_settings) {
    Hash hash = write_net("a@3,sims=9.safetensors", 4);
    Player player = load(scratch_path("a@3,sims=9.safetensors,sims=400,root=puct,cpuct=1.5"), 4);
    ck_assert(player.kind == PLAYER_NET && hash_equal(player.model, hash));
    ck_assert(player.search.simulations == 400 && player.search.root == ROOT_PUCT);
    ck_assert_float_eq(player.search.exploration, 1.5F);
    ck_assert_float_eq(load(scratch_path("a@3,sims=9.safetensors,time=250ms"), 4).seconds, 0.25F);
}
END_TEST

START_TEST(reads_game_clocks_and_threads) {
    write_net("net", 4);
    Player player = load(scratch_path("net,tc=10+0.1,threads=3"), 4);
    ck_assert(player.game_seconds == 10 && player.increment == 0.1F && player.threads == 3);
    player = load(scratch_path("net,tc=5m+2s"), 4);
    ck_assert(player.game_seconds == 300 && player.increment == 2 && player.seconds == 0);
    player = load(scratch_path("net"), 4);
    ck_assert(!player_has_clock(&player) && player.search.simulations == 32 && !player.exact);
}
END_TEST

START_TEST(an_engines_grace_suits_its_clock) {
    ck_assert_float_eq(load("gtp,time=1s:engine", 8).grace, 1);
    ck_assert_float_eq(load("gtp,time=0.2s:engine", 8).grace, 0.1F);
    ck_assert_float_eq(load("gtp,tc=60+1:engine", 8).grace, 0.1F);
    ck_assert_float_eq(load("gtp,tc=60+1,grace=2s:engine", 8).grace, 2);
}
END_TEST

static const char *const BAD_SETTINGS[][2] = {
    {"net,tc=40/60", "as in tc=10+0.1"},
    {"net,tc=10+", "as in tc=10+0.1"},
    {"net,tc=0+1", "as in tc=10+0.1"},
    {"net,tc=1,time=1s", "time= and tc= both set the budget"},
    {"net,sims=9,tc=1", "sims= and tc= both set the budget"},
    {"net,threads=2", "threads= is for alpha-beta"},
    {"net,time=1s,cpuct=0.7,threads=2", "threads= is for alpha-beta"},
    {"net,time=1s,root=puct,threads=2", "threads= is for alpha-beta"},
};

START_TEST(refuses_settings_that_it_cannot_follow) {
    Error error;
    write_net("net", 4);
    const char *name = scratch_path(BAD_SETTINGS[_i][0]);
    NamedPlayer named;
    ASSERT_FAILS(players_load(&call, &name, 1, &named, &(int){0}, &error), ERROR_INPUT,
                 BAD_SETTINGS[_i][1]);
}
END_TEST

START_TEST(people_get_a_clock_and_every_core_unless_they_set_a_budget) {
    Error error;
    write_net("net", 4);
    const char *names[] = {scratch_path("net"), scratch_path("net,sims=9"),
                           scratch_path("net,time=2s,threads=1")};
    NamedPlayer named[COUNT_OF(names)];
    ASSERT_OK(players_load_for_people(&call, names, COUNT_OF(names), 1, named, &(int){0}, &error));
    ck_assert(named[0].player.seconds == 1 && named[0].player.threads == cpu_count());
    ck_assert(!player_has_clock(&named[1].player) && named[1].player.threads == 0);
    ck_assert(named[2].player.seconds == 2 && named[2].player.threads == 1);
    ck_assert(named[0].player.is_paced && !named[2].player.is_paced);
    players_free(named, COUNT_OF(named));
}
END_TEST

START_TEST(nets_must_share_a_size) {
    Error error;
    write_net("four", 4);
    write_net("six", 6);
    const char *names[] = {scratch_path("four"), "greedy", scratch_path("six")};
    NamedPlayer players[COUNT_OF(names)];
    int size;
    ASSERT_FAILS(players_load(&call, names, COUNT_OF(names), players, &size, &error), ERROR_INPUT,
                 "plays on 4x4, but");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, reads_built_in_names);
    tcase_add_test(tests, a_path_may_look_like_settings);
    tcase_add_test(tests, reads_game_clocks_and_threads);
    tcase_add_test(tests, an_engines_grace_suits_its_clock);
    tcase_add_loop_test(tests, refuses_settings_that_it_cannot_follow, 0, COUNT_OF(BAD_SETTINGS));
    tcase_add_test(tests, people_get_a_clock_and_every_core_unless_they_set_a_budget);
    tcase_add_test(tests, nets_must_share_a_size);
}
