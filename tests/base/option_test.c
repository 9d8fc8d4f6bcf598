#include "base/option.h"

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/suite.h"

typedef struct {
    bool flag;
    int count, choice;
    uint64_t seed;
    double real, time;
    const char *text;
    TextList list;
} Values;

static const Option table[] = {
    {"flag", OPTION_FLAG, .offset = offsetof(Values, flag)},
    {"count", OPTION_INT, offsetof(Values, count), "N", "7", "", -5, 2000000},
    {"choice", OPTION_CHOICE, offsetof(Values, choice), .value = "one|only|on", .initial = "only"},
    {"seed", OPTION_SEED, .offset = offsetof(Values, seed)},
    {"real", OPTION_REAL, offsetof(Values, real), "X", "0.5", "", 0, 1},
    {"time", OPTION_DURATION, offsetof(Values, time), "D", "1m", "", 0, 360000},
    {"text", OPTION_TEXT, .offset = offsetof(Values, text)},
    {"list", OPTION_LIST, .offset = offsetof(Values, list)},
    {0},
};

typedef struct {
    const char *name, *typed, *expected;
} Case;

static const Case accepted[] = {
    {"flag", "true", "true"},    {"flag", "No", "false"},
    {"count", "-5", "-5"},       {"count", "010", "10"},
    {"count", "2e6", "2000000"}, {"choice", "on", "on"},
    {"choice", "ONE", "one"},    {"seed", "18446744073709551615", "18446744073709551615"},
    {"real", ".1", "0.1"},       {"time", "90s", "90s"},
    {"time", "600s", "10m"},     {"time", "1h30m", "90m"},
    {"time", "1.5d", "36h"},     {"time", "250ms", "0.25s"},
    {"time", "0", "0s"},         {"text", "a b", "a b"},
};

START_TEST(reads_and_formats) {
    Error error;
    Values values = {0};
    const Option *option = option_find(table, accepted[_i].name);
    ASSERT_OK(option_parse(option, accepted[_i].typed, &values, &error));
    Buffer text = {0};
    option_format(option, &values, &text);
    ck_assert_str_eq(buffer_text(&text), accepted[_i].expected);
    buffer_free(&text);
}
END_TEST

static const Case refused[] = {
    {"flag", "maybe", "true or false"},      {"count", "", "from -5 to 2000000"},
    {"count", "1.5", "whole number"},        {"count", "12x", "not '12x'"},
    {"count", "0x10", "whole number"},       {"count", "1,000", "whole number"},
    {"count", "4294967297", "whole number"}, {"choice", "o", "one|only|on"},
    {"seed", "-1", "whole number"},          {"seed", "18446744073709551616", "whole number"},
    {"real", "nan", "from 0 to 1"},          {"real", "1.01", "from 0 to 1"},
    {"time", "10", "with its unit"},         {"time", "1h30", "with its unit"},
    {"time", "-1s", "with its unit"},        {"time", "infs", "with its unit"},
    {"time", "101h", "from 0s to 100h"},
};

START_TEST(refuses_and_keeps_the_field) {
    Error error;
    Values values = {0};
    option_set_defaults(table, &values);
    ASSERT_FAILS(
        option_parse(option_find(table, refused[_i].name), refused[_i].typed, &values, &error),
        ERROR_INPUT, refused[_i].expected);
    ck_assert(!values.flag && values.count == 7 && values.choice == 1 && values.seed == 0);
    ck_assert(values.real == 0.5 && values.time == 60);
}
END_TEST

START_TEST(reals_survive_a_round_trip) {
    Error error;
    Random random = {1};
    for (int i = 0; i < 1000; i++) {
        double number = (double)random_u64(&random) / 0x1p64;
        Values values = {.real = number, .time = number * 1000};
        Values read = {0};
        const Option *option = option_find(table, i % 2 ? "real" : "time");
        Buffer text = {0};
        option_format(option, &values, &text);
        ASSERT_OK(option_parse(option, buffer_text(&text), &read, &error));
        ck_assert(i % 2 ? read.real == values.real : read.time == values.time);
        buffer_free(&text);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, reads_and_formats, 0, COUNT_OF(accepted));
    tcase_add_loop_test(tests, refuses_and_keeps_the_field, 0, COUNT_OF(refused));
    tcase_add_test(tests, reals_survive_a_round_trip);
}
