// Replies of any shape are read without harm.
#include <string.h>

#include "cloud/redis/mailbox.h"
#include "tests/support/suite.h"

#define STREAM_OF(count) "*1\r\n*2\r\n+key\r\n*" #count "\r\n"
#define JOIN "*2\r\n+1-0\r\n*4\r\n+session\r\n+v\r\n+join\r\n+box\r\n"

static const struct {
    const char *reply, *letters;
} REPLIES[] = {
    {STREAM_OF(2) JOIN JOIN, "v:box v:box "},
    {"*-1\r\n", ""},
    {"*1\r\n+key\r\n", ""},
    {"*1\r\n*1\r\n+key\r\n", ""},
    {STREAM_OF(2) ":7\r\n" JOIN, "v:box "},
    {STREAM_OF(1) "*2\r\n+1-0\r\n*4\r\n+session\r\n:1\r\n+join\r\n+box\r\n", ""},
    {STREAM_OF(1) "*2\r\n+1-0\r\n*4\r\n+session\r\n+v\r\n$-1\r\n+box\r\n", ""},
    {STREAM_OF(1) "*2\r\n+1-0\r\n*4\r\n+session\r\n+v\r\n+join\r\n$-1\r\n", ""},
};

static void note_letter(void *letters, const Letter *letter) {
    buffer_printf(letters, "%s:%s ", letter->session.text, letter->data);
}

START_TEST(only_well_formed_letters_are_handled) {
    redisReader *reader = redisReaderCreate();
    void *reply = NULL;
    redisReaderFeed(reader, REPLIES[_i].reply, strlen(REPLIES[_i].reply));
    redisReaderGetReply(reader, &reply);
    ck_assert_ptr_nonnull(reply);
    Buffer letters = {0};
    letters_each(reply, note_letter, &letters);
    ck_assert_str_eq(buffer_text(&letters), REPLIES[_i].letters);
    buffer_free(&letters);
    freeReplyObject(reply);
    redisReaderFree(reader);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, only_well_formed_letters_are_handled, 0,
                        sizeof REPLIES / sizeof REPLIES[0]);
}
