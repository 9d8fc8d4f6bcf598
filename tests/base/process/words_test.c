#include "base/process/words.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "tests/support/suite.h"

static const char *const SPLITS[][2] = {
    {"a", "[a]"},
    {"a b c", "[a][b][c]"},
    {"  engine\t-l  3 \r\n", "[engine][-l][3]"},
    {"'/my engines/a' \"b c\" d\\ e", "[/my engines/a][b c][d e]"},
    {"a'b c'\"d\" '' \"\"", "[ab cd][][]"},
    {"\"it's\" 'a \"b\"' 'c\\'", "[it's][a \"b\"][c\\]"},
    {"\"a\\\"b\\\\c\\d\" e\\", "[a\"b\\c\\d][e\\]"},
    {"$HOME ~ * a;b | `c` #d", "[$HOME][~][*][a;b][|][`c`][#d]"},
};

START_TEST(splits_without_expanding) {
    Error error;
    Words words;
    ASSERT_OK(words_split(SPLITS[_i][0], &words, &error));
    Buffer joined = {0};
    for (size_t i = 0; i < words.count; i++)
        buffer_printf(&joined, "[%s]", words.items[i]);
    ck_assert_str_eq(buffer_text(&joined), SPLITS[_i][1]);
    ck_assert_ptr_null(words.items[words.count]);
    buffer_free(&joined);
    words_free(&words);
}
END_TEST

START_TEST(refuses_open_quotes_and_empty_commands) {
    Error error;
    Words words;
    ASSERT_FAILS(words_split("a 'b", &words, &error), ERROR_INPUT, "quote is not closed");
    ASSERT_FAILS(words_split("a \"b\\\"", &words, &error), ERROR_INPUT, "quote is not closed");
    ASSERT_FAILS(words_split(" \t", &words, &error), ERROR_INPUT, "empty");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, splits_without_expanding, 0, COUNT_OF(SPLITS));
    tcase_add_test(tests, refuses_open_quotes_and_empty_commands);
}
