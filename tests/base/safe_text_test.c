#include "base/safe_text.h"

#include <stdio.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/support/suite.h"

static const char *const CHANGED[][2] = {
    {"redis://:secret@box:6379", "redis://...@box:6379"},
    {"player 'rediss://me:s@e/c,r?e#t@box': no", "player 'rediss://...@box': no"},
    {"'redis://:two words@box' or RUN@N", "'redis://...@box' or RUN@N"},
    {"cannot open redis://:two words@box/x", "cannot open redis://...@box/x"},
    {"'redis://:it's@box'", "'redis://...@box'"},
    {"redis://secret@box", "redis://...@box"},
    {"not '\"redis://:cut-sho'", "not '\"redis://...'"},
    {"redis://me:cut", "redis://..."},
    {"redis://:1234", "redis://..."},
    {"redis://box?password=se@cret", "redis://box?password=..."},
    {"redis://:a@one and https://me:b@two", "redis://...@one and https://...@two"},
    {"a\033[2Jb\rc\x7f\xc2\x9b", "a?[2Jb?c??"},
};

static const char *const UNCHANGED[] = {
    "ssh://me@box:22?threads=8: refused",
    "redis://box:6379: no answer from RUN@N",
    "redis://[::1]:6379/0?pool=a",
    "(redis://box:6379) and http://127.0.0.1:80/x.",
    "use ssh://[USER@]HOST[:PORT] or redis://[:PASSWORD@]HOST[:PORT][?pool=NAME]",
    "two\nlines\twith \xc2\xa0 and \xe9\xbb\x92",
};

START_TEST(hides_passwords_and_control_characters) {
    char out[200];
    safe_text_copy(out, sizeof out, CHANGED[_i][0]);
    ck_assert_str_eq(out, CHANGED[_i][1]);
    safe_text_copy(out, sizeof out, CHANGED[_i][1]);
    ck_assert_str_eq(out, CHANGED[_i][1]);
}
END_TEST

START_TEST(keeps_other_text) {
    char out[200];
    safe_text_copy(out, sizeof out, UNCHANGED[_i]);
    ck_assert_str_eq(out, UNCHANGED[_i]);
}
END_TEST

START_TEST(hides_any_password_wherever_a_message_cuts_it) {
    static const char SYMBOLS[] = "ZZZ09:/?#,%=&";
    Random random = random_stream(1, 0, 0);
    for (int round = 0; round < 2000; round++) {
        char password[9] = "Z", url[64];
        for (size_t i = 1; i + 1 < sizeof password; i++)
            password[i] = SYMBOLS[random_below(&random, sizeof SYMBOLS - 1)];
        snprintf(url, sizeof url, "redis://%s:%s@box", round % 2 ? "me" : "", password);
        Error error;
        error_set(&error, ERROR_INPUT, "not '%.*s'", (int)random_below(&random, 26), url);
        ck_assert_msg(!strchr(error.message, 'Z'), "%s", error.message);
    }
}
END_TEST

static void keep_line(void *kept, const char *line) {
    snprintf(kept, 100, "%s", line);
}

START_TEST(serves_errors_and_logs) {
    Error error;
    error_set(&error, ERROR_INPUT, "no \033]0;title");
    error_prefix(&error, "player '%s'", "redis://:secret@box");
    ck_assert_str_eq(error.message, "player 'redis://...@box': no ?]0;title");
    char line[100];
    log_line((Log){keep_line, line}, "%s\a", "redis://:secret@box");
    ck_assert_str_eq(line, "redis://...@box?");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, hides_passwords_and_control_characters, 0, COUNT_OF(CHANGED));
    tcase_add_loop_test(tests, keeps_other_text, 0, COUNT_OF(UNCHANGED));
    tcase_add_test(tests, hides_any_password_wherever_a_message_cuts_it);
    tcase_add_test(tests, serves_errors_and_logs);
}
