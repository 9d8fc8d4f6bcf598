#include "base/bytes.h"

#include "tests/support/suite.h"

START_TEST(numbers_are_little_endian_and_read_back) {
    Buffer buffer = {0};
    buffer_put_u8(&buffer, 1);
    buffer_put_u16(&buffer, 0x0302);
    buffer_put_u32(&buffer, 0x07060504);
    buffer_put_u64(&buffer, UINT64_MAX - 1);
    buffer_put_f32(&buffer, -1.5F);
    buffer_put_string(&buffer, "hi");
    ck_assert_mem_eq(buffer.data, "\1\2\3\4\5\6\7\xfe", 8);
    Reader reader = reader_of(buffer.data, buffer.size);
    ck_assert_uint_eq(reader_u8(&reader), 1);
    ck_assert_uint_eq(reader_u16(&reader), 0x0302);
    ck_assert_uint_eq(reader_u32(&reader), 0x07060504);
    ck_assert_uint_eq(reader_u64(&reader), UINT64_MAX - 1);
    ck_assert_float_eq(reader_f32(&reader), -1.5F);
    char text[3];
    reader_string(&reader, text, sizeof text);
    ck_assert_str_eq(text, "hi");
    ck_assert(reader_done(&reader));
    buffer_free(&buffer);
}
END_TEST

START_TEST(a_failed_reader_gives_zeros) {
    Reader reader = reader_of("abc", 3);
    ck_assert_uint_eq(reader_u32(&reader), 0);
    ck_assert_uint_eq(reader_u8(&reader), 0);
    ck_assert(!reader_done(&reader));
    char text[2];
    reader = reader_of("\2\0\0\0hi", 6);
    reader_string(&reader, text, sizeof text);
    ck_assert(reader.failed && !text[0]);
}
END_TEST

START_TEST(text_stays_terminated) {
    Buffer buffer = {0};
    ck_assert_str_eq(buffer_text(&buffer), "");
    buffer_printf(&buffer, "%s %d", "move", 12);
    buffer_drop_front(&buffer, 5);
    ck_assert_str_eq(buffer_text(&buffer), "12");
    buffer_clear(&buffer);
    ck_assert_str_eq(buffer_text(&buffer), "");
    buffer_free(&buffer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, numbers_are_little_endian_and_read_back);
    tcase_add_test(tests, a_failed_reader_gives_zeros);
    tcase_add_test(tests, text_stays_terminated);
}
