#include "cli/args/call.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/args/config.h"
#include "cli/output/json.h"
#include "tests/support/suite.h"

#define WORDS(...)                                                                                 \
    ((TextList){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

typedef struct {
    int games;
    uint64_t seed;
} Inner;

typedef struct {
    TextList zones;
    Inner inner;
} Settings;

static const Option outer[] = {{"zone", OPTION_LIST, offsetof(Settings, zones), .value = "Z"}, {0}};
static const Option inner[] = {
    {"games", OPTION_INT, offsetof(Inner, games), "N", "5", "", -9, 9},
    {"seed", OPTION_SEED, offsetof(Inner, seed), .value = "N"},
    {0},
};

static const Command create = {
    .name = "cloud create",
    .settings_size = sizeof(Settings),
    .groups = {{.table = outer}, {.table = inner, .offset = offsetof(Settings, inner)}},
};
static const Command list = {.name = "cloud list"};
static const Command *const known[] = {&list, &create, NULL};

START_TEST(finds_sub_commands) {
    Error error;
    const Command *command;
    TextList words = WORDS("--seed", "3", "cloud", "create", "4");
    ASSERT_OK(command_take(known, &words, &command, &error));
    ck_assert_ptr_eq(command, &create);
    ck_assert_uint_eq(words.count, 3);
    ck_assert_str_eq(words.items[2], "4");
    words = WORDS("cloud", "make");
    ASSERT_FAILS(command_take(known, &words, &command, &error), ERROR_INPUT, "list, create");
}
END_TEST

START_TEST(fills_every_table) {
    Error error;
    Call call = {0};
    ASSERT_OK(call_parse(&call, &create,
                         WORDS("a", "--zone=x=y", "--seed", "9", "--games", "-2", "--", "--help"),
                         &error));
    const Settings *settings = call.settings;
    ck_assert_str_eq(settings->zones.items[0], "x=y");
    ck_assert_int_eq(settings->inner.games, -2);
    ck_assert(settings->inner.seed == 9 && call.common.seed == 9 && !call.common.help);
    ck_assert_uint_eq(call.arguments.count, 2);
    ck_assert_str_eq(call.arguments.items[1], "--help");
    ck_assert(call_given(&call, "games") && !call_given(&call, "size"));
    call_free(&call);
}
END_TEST

START_TEST(flags_override_the_config) {
    Error error;
    const char *text = "{\"zone\": [\"a\", \"b\"], \"worker\": [\"c\", \"d\"], \"games\": 5,\n"
                       " \"seed\": \"9007199254740993\", \"json\": true, \"size\": null}";
    Call call = {0};
    Config config = {0};
    ASSERT_OK(call_parse(&call, &create, WORDS("--zone", "z", "--json=false"), &error));
    ASSERT_OK(config_read(&config, scratch_file("c.json", text, strlen(text)), &call, &error));
    const Settings *settings = call.settings;
    ck_assert_uint_eq(settings->zones.count, 1);
    ck_assert_str_eq(settings->zones.items[0], "z");
    ck_assert_uint_eq(call.common.workers.count, 2);
    ck_assert_uint_eq(call.common.seed, 9007199254740993U);
    ck_assert(!call.common.json && call_given(&call, "games") && !call_given(&call, "size"));
    call_free(&call);
    config_free(&config);
}
END_TEST

START_TEST(json_is_exact_and_valid) {
    cJSON *array = cJSON_CreateArray();
    json_add_count(array, NULL, UINT64_MAX);
    json_add_real(array, NULL, -INFINITY);
    json_add_real(array, NULL, NAN);
    json_add_text(array, NULL, "\"\xc3\xa9\xe9");
    char *text = cJSON_PrintUnformatted(array);
    ck_assert_str_eq(text, "[18446744073709551615,null,null,\"\\\"\xc3\xa9\xef\xbf\xbd\"]");
    cJSON_free(text);
    cJSON_Delete(array);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, finds_sub_commands);
    tcase_add_test(tests, fills_every_table);
    tcase_add_test(tests, flags_override_the_config);
    tcase_add_test(tests, json_is_exact_and_valid);
}
