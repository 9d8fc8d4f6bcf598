#include "base/text_file.h"

#include <string.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "tests/support/suite.h"

#define BYTES(text) text, sizeof(text) - 1

// Every line, as "NUMBER=TEXT|".
static bool read_all(const char *path, const char *encoding, Buffer *lines, Error *error) {
    TextFile *file = text_file_open(path, encoding, error);
    char *line;
    bool ok = file && text_file_next(file, &line, error);
    for (; ok && line; ok = text_file_next(file, &line, error))
        buffer_printf(lines, "%zu=%s|", text_file_line_number(file), line);
    text_file_close(file);
    return ok;
}

typedef struct {
    const char *encoding, *data;
    size_t size;
    const char *expected;
} Case;

static const Case CASES[] = {
    {NULL, BYTES(""), ""},
    {NULL, BYTES("a\nb\r\n\rc\r\r\nd"), "1=a|2=b|3=|4=c|5=|6=d|"},
    {NULL, BYTES("\xef\xbb\xbfx\n\xef\xbb\xbfz\n"), "1=x|2=z|"},
    {NULL, BYTES("x\u00a0y\u3000z\u200b"), "1=x\u00a0y\u3000z\u200b|"},
    {"windows-1252", BYTES("\xe9\x80\n\xc3\xa9"), "1=é€|2=Ã©|"},
    {"UTF-16", BYTES("\xff\xfex\0\r\0\n\0\x3d\xd8\x00\xde"), "1=x|2=😀|"},
    {"UTF-16BE", BYTES("\xfe\xff\0x\0\n\x01\x0a"), "1=x|2=Ċ|"},
    {"shift_jis", BYTES("\x8d\x95\n\x94\x92"), "1=黒|2=白|"},
    {"CP1258", BYTES("xa"), "1=xa|"}, // which holds a letter back until it sees what follows
};

START_TEST(encodings_and_endings_read_alike) {
    Error error;
    Buffer lines = {0};
    Case test = CASES[_i];
    ASSERT_OK(read_all(scratch_file("a", test.data, test.size), test.encoding, &lines, &error));
    ck_assert_str_eq(buffer_text(&lines), test.expected);
    buffer_free(&lines);
}
END_TEST

static const Case MISFITS[] = {
    {NULL, BYTES("a\r\n\xe9t\xe9\n"), "a:2: the line is not UTF-8"},
    {NULL, BYTES("a\n\nb\xc3"), "a:3: the line is not UTF-8"},
    {NULL, BYTES("\xf4\x90\x80\x80"), "a:1: the line is not UTF-8"},
    {NULL, BYTES("\xff\xfex\0"), "a:1: the line is not UTF-8"},
    {NULL, BYTES("x\0y\0"), "a:1: this is not a text file in UTF-8"},
    {NULL, BYTES("x\x1ay"), "a:1: this is not a text file in UTF-8"},
    {"UTF-16LE", BYTES("x\0\n\0y"), "a:2: the line is not UTF-16LE"},
    {"klingon", BYTES("x"), "\"klingon\" is not a known encoding"},
    {"", BYTES("x"), "\"\" is not a known encoding"},
};

START_TEST(encodings_are_never_guessed) {
    Error error;
    Buffer lines = {0};
    Case test = MISFITS[_i];
    ASSERT_FAILS(read_all(scratch_file("a", test.data, test.size), test.encoding, &lines, &error),
                 ERROR_INPUT, test.expected);
    ck_assert_ptr_nonnull(strstr(error.message, "--encoding"));
    buffer_free(&lines);
}
END_TEST

START_TEST(characters_may_straddle_reads) {
    Error error;
    Buffer data = {0};
    Buffer expected = {0};
    Buffer lines = {0};
    buffer_printf(&data, "x");
    buffer_printf(&expected, "1=x");
    for (int i = 0; i < 9000; i++) {
        buffer_printf(&data, "%s", _i ? "\x8d\x95" : "黒");
        buffer_printf(&expected, "黒");
    }
    buffer_printf(&expected, "|");
    ASSERT_OK(
        read_all(scratch_file("a", data.data, data.size), _i ? "CP932" : NULL, &lines, &error));
    ck_assert(strcmp(buffer_text(&lines), buffer_text(&expected)) == 0);
    buffer_free(&data);
    buffer_free(&expected);
    buffer_free(&lines);
}
END_TEST

START_TEST(lines_stop_at_the_limit) {
    Error error;
    Buffer data = {0};
    Buffer lines = {0};
    memset(buffer_extend(&data, MAX_LINE_BYTES + 1), 'x', MAX_LINE_BYTES + 1);
    ASSERT_FAILS(read_all(scratch_file("a", data.data, data.size), NULL, &lines, &error),
                 ERROR_INPUT, "a:1: the line is longer");
    ASSERT_OK(read_all(scratch_file("b", data.data, MAX_LINE_BYTES), NULL, &lines, &error));
    ck_assert_uint_eq(lines.size, MAX_LINE_BYTES + strlen("1=|"));
    buffer_free(&data);
    buffer_free(&lines);
}
END_TEST

START_TEST(other_things_are_refused) {
    Error error;
    Buffer lines = {0};
    ASSERT_FAILS(read_all("/dev/zero", NULL, &lines, &error), ERROR_INPUT, "not a text file");
    ASSERT_FAILS(read_all(scratch_file("a", BYTES("PK\3\4")), NULL, &lines, &error), ERROR_INPUT,
                 "not a text file");
    ASSERT_FAILS(read_all(scratch_path("none"), NULL, &lines, &error), ERROR_INPUT, "cannot read");
    ASSERT_FAILS(read_all(scratch_path("."), NULL, &lines, &error), ERROR_INPUT, "directory");
}
END_TEST

START_TEST(quotes_end_between_characters) {
    ck_assert_int_eq(text_quote_length("one two"), 3);
    ck_assert_int_eq(text_quote_length("xéééééééééé"), 15);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, encodings_and_endings_read_alike, 0, COUNT_OF(CASES));
    tcase_add_loop_test(tests, encodings_are_never_guessed, 0, COUNT_OF(MISFITS));
    tcase_add_loop_test(tests, characters_may_straddle_reads, 0, 2);
    tcase_add_test(tests, lines_stop_at_the_limit);
    tcase_add_test(tests, other_things_are_refused);
    tcase_add_test(tests, quotes_end_between_characters);
}
