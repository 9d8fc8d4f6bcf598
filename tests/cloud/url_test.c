#include "cloud/url.h"

#include <string.h>

#include "base/memory.h"
#include "cloud/gce/address.h"
#include "cloud/ssh/address.h"
#include "tests/support/suite.h"

static const struct {
    const char *text, *host;
    int port;
    const char *path, *query;
} GOOD[] = {
    {"Box_1.example.", "Box_1.example.", 0, "", ""},
    {"box:022/", "box", 22, "", ""},
    {"10", "10", 0, "", ""},
    {"010.0.0.1:65535?", "010.0.0.1", 65535, "", ""},
    {"[2001:DB8:0::1]:1/0?a=b", "2001:DB8:0::1", 1, "0", "a=b"},
    {"box/a/../%41 b/", "box", 0, "a/../%41 b", ""},
    {"box?a=/%20+ é#?@\t&b=%00#", "box", 0, "", "a=/%20+ é#?@\t&b=%00#"},
};

START_TEST(the_parts_are_as_they_were_written) {
    Error error;
    Url url;
    ASSERT_OK(url_parse(GOOD[_i].text, &url, &error));
    ck_assert_str_eq(url.host, GOOD[_i].host);
    ck_assert_int_eq(url.port, GOOD[_i].port);
    ck_assert_str_eq(url.path, GOOD[_i].path);
    ck_assert_str_eq(url.query, GOOD[_i].query);
}
END_TEST

static const char *const BAD[][2] = {
    {"", "a host"},
    {"/secret", "a host"},
    {"secret@box", "a host"},
    {"secret%41", "a host"},
    {"-secret", "a host"},
    {"[::1", "a host"},
    {"[:::]:22", "a host"},
    {"[fe80::1%eth0]", "a host"},
    {"box#secret", "a host"},
    {"secret:", "the port"},
    {"box:0", "the port"},
    {"box:65536", "the port"},
    {"me:secret", "the port"},
    {"me:secret@box", "the port"},
};

START_TEST(a_bad_one_is_refused_without_being_quoted) {
    Error error;
    Url url;
    ASSERT_FAILS(url_parse(BAD[_i][0], &url, &error), ERROR_INPUT, BAD[_i][1]);
    ck_assert_ptr_null(strstr(error.message, "secret"));
}
END_TEST

START_TEST(escaping_can_be_undone) {
    Buffer escaped = {0};
    url_escape(&escaped, "a-._~ +/é");
    ck_assert_str_eq(buffer_text(&escaped), "a-._~%20%2B%2F%C3%A9");
    char plain[sizeof "a-._~ +/é"];
    ck_assert(!url_unescape(buffer_text(&escaped), escaped.size, plain, sizeof plain - 1));
    ck_assert(url_unescape(buffer_text(&escaped), escaped.size, plain, sizeof plain));
    ck_assert_str_eq(plain, "a-._~ +/é");
    buffer_free(&escaped);
}
END_TEST

START_TEST(an_ssh_address_may_hold_what_the_standard_forbids) {
    Error error;
    SshAddress address;
    ASSERT_OK(ssh_address_parse("me@lab.org@::1/?image=a@sha256:b&&cache-dir=/a%20b c#", &address,
                                &error));
    ck_assert_str_eq(address.target.user, "me@lab.org");
    ck_assert_str_eq(address.target.host, "::1");
    ck_assert_str_eq(address.target.image, "a@sha256:b");
    ck_assert_str_eq(address.target.cache_dir, "/a%20b c#");
    ASSERT_FAILS(ssh_address_parse("box/folder", &address, &error), ERROR_INPUT, "only ?SETTING");
}
END_TEST

START_TEST(a_project_may_be_a_number_but_has_no_login) {
    Error error;
    GceAddress address;
    ASSERT_OK(gce_address_parse("123456789/a-1", &address, &error));
    ck_assert_str_eq(address.scope.project, "123456789");
    ASSERT_FAILS(gce_address_parse("me:secret@p/a-1", &address, &error), ERROR_INPUT, "no user");
    ck_assert_ptr_null(strstr(error.message, "secret"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_parts_are_as_they_were_written, 0, COUNT_OF(GOOD));
    tcase_add_loop_test(tests, a_bad_one_is_refused_without_being_quoted, 0, COUNT_OF(BAD));
    tcase_add_test(tests, escaping_can_be_undone);
    tcase_add_test(tests, an_ssh_address_may_hold_what_the_standard_forbids);
    tcase_add_test(tests, a_project_may_be_a_number_but_has_no_login);
}
