#include "base/text_file.h"

#include <string.h>

#include "base/bytes.h"
#include "tests/support/suite.h"

#define BYTES(text) text, sizeof(text) - 1

// Every line, as "NUMBER=TEXT|".
static bool read_all(const char *path, Buffer *lines, Error *error) {
    TextFile *file = text_file_open(path, error);
    char *line;
    bool ok = file && text_file_next(file, &line, error);
    for (; ok && line; ok = text_file_next(file, &line, error))
        buffer_printf(lines, "%zu=%s|", text_file_line_number(file), line);
    text_file_close(file);
    return ok;
}

static const struct {
    const char *data;
    size_t size;
    const char *lines;
} CASES[] = {
    {BYTES(""), ""},
    {BYTES("a\nb\r\n\rc\r\r\nd"), "1=a|2=b|3=|4=c|5=|6=d|"},
    {BYTES("\xef\xbb\xbfx\xc2\xa0y\n\xef\xbb\xbfz\n"), "1=x y|2=z|"},
    {BYTES("\xef\xbb\xbf\xe9\xa0\x80\x80\n\xc3\xa9\n\xc0\x80"), "1=é €€|2=é|3=À€|"},
    {BYTES("\xff\xfex\0\r\0\n\0\x3d\xd8\x00\xde"), "1=x|2=😀|"},
    {BYTES("\xfe\xff\0x\0\n\x01\x0a\xd8\x3d"), "1=x|2=Ċ\xef\xbf\xbd|"},
    {BYTES("x\0\xa0\0y\0\n\0"), "1=x y|"},
    {BYTES("\0x\0\r\0y"), "1=x|2=y|"},
    {BYTES("x\x1a"), "1=x|"},
};

START_TEST(encodings_and_endings_read_alike) {
    Error error;
    Buffer lines = {0};
    ASSERT_OK(read_all(scratch_file("a", CASES[_i].data, CASES[_i].size), &lines, &error));
    ck_assert_str_eq(buffer_text(&lines), CASES[_i].lines);
    buffer_free(&lines);
}
END_TEST

START_TEST(lines_stop_at_the_limit) {
    Error error;
    Buffer data = {0};
    Buffer lines = {0};
    memset(buffer_extend(&data, MAX_LINE_BYTES + 1), 'x', MAX_LINE_BYTES + 1);
    ASSERT_FAILS(read_all(scratch_file("a", data.data, data.size), &lines, &error), ERROR_INPUT,
                 "a:1: the line is longer");
    ASSERT_OK(read_all(scratch_file("b", data.data, MAX_LINE_BYTES), &lines, &error));
    ck_assert_uint_eq(lines.size, MAX_LINE_BYTES + strlen("1=|"));
    buffer_free(&data);
    buffer_free(&lines);
}
END_TEST

START_TEST(other_things_are_refused) {
    Error error;
    Buffer lines = {0};
    ASSERT_FAILS(read_all("/dev/zero", &lines, &error), ERROR_INPUT, "not a text file");
    ASSERT_FAILS(read_all(scratch_file("a", BYTES("PK\3\4")), &lines, &error), ERROR_INPUT,
                 "not a text file");
    ASSERT_FAILS(read_all(scratch_path("none"), &lines, &error), ERROR_INPUT, "cannot read");
    ASSERT_FAILS(read_all(scratch_path("."), &lines, &error), ERROR_INPUT, "directory");
}
END_TEST

START_TEST(quotes_end_between_characters) {
    ck_assert_int_eq(text_quote_length("one two"), 3);
    ck_assert_int_eq(text_quote_length("xéééééééééé"), 15);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, encodings_and_endings_read_alike, 0, 9);
    tcase_add_test(tests, lines_stop_at_the_limit);
    tcase_add_test(tests, other_things_are_refused);
    tcase_add_test(tests, quotes_end_between_characters);
}
