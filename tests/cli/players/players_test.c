#include "cli/players/players.h"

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
    tcase_add_test(tests, nets_must_share_a_size);
}
