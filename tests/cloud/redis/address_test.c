#include "cloud/redis/address.h"

#include <string.h>

#include "base/memory.h"
#include "cloud/redis/names.h"
#include "tests/support/suite.h"

static bool parse(const char *url, const char *file, RedisAddress *address, Error *error) {
    RedisAddresses addresses;
    if (!redis_addresses_parse((TextList){&url, 1}, &(PasswordFile){.path = file}, &addresses,
                               error))
        return false;
    *address = addresses.items[0];
    free(addresses.items);
    return true;
}

static const struct {
    const char *url, *name, *user, *password;
} GOOD[] = {
    {"redis://queue", "redis://queue:6379", "", ""},
    {"redis://queue:1/0?pool=default", "redis://queue:1", "", ""},
    {"redis://:a@b:c?d@queue:7000?pool=x.1", "redis://queue:7000?pool=x.1", "", "a@b:c?d"},
    {"redis://me:%41%zz%4@[::1]:7000/", "redis://[::1]:7000", "me", "A%zz%4"},
    {"redis://me:@queue", "redis://queue:6379", "me", ""},
};

START_TEST(urls_are_named_without_their_passwords) {
    Error error;
    RedisAddress address = {0};
    unsetenv(REDIS_PASSWORD_VARIABLE);
    ASSERT_OK(parse(GOOD[_i].url, NULL, &address, &error));
    ck_assert_str_eq(address.name, GOOD[_i].name);
    ck_assert_str_eq(address.user, GOOD[_i].user);
    ck_assert_str_eq(address.password, GOOD[_i].password);
}
END_TEST

static const char *const BAD[][2] = {
    {"rediss://:secret@queue", "must start with redis://"},
    {"redis://secret@queue", "put a colon"},
    {"redis://:secret", "expected a host"},
    {"redis://:secret@[::1", "expected a host"},
    {"redis://me:secret", "the port"},
    {"redis://:secret@queue:65536", "the port"},
    {"redis://queue?password=secret", "only ?pool=NAME"},
    {"redis://queue/1", "only ?pool=NAME"},
    {"redis://queue?pool=a:secret", "a pool's name"},
    {"redis://queue?pool=", "a pool's name"},
};

START_TEST(bad_urls_are_refused_without_being_quoted) {
    Error error;
    RedisAddress address;
    unsetenv(REDIS_PASSWORD_VARIABLE);
    ASSERT_FAILS(parse(BAD[_i][0], NULL, &address, &error), ERROR_INPUT, BAD[_i][1]);
    ck_assert_ptr_null(strstr(error.message, "secret"));
}
END_TEST

START_TEST(the_url_outranks_the_file_and_the_file_the_variable) {
    Error error;
    RedisAddress address = {0};
    const char text[] = "\xef\xbb\xbf"
                        "from file\r\n";
    const char *file = scratch_file("password", text, strlen(text));
    setenv(REDIS_PASSWORD_VARIABLE, "from variable", 1);
    ASSERT_OK(parse("redis://:own@queue", file, &address, &error));
    ck_assert_str_eq(address.password, "own");
    ASSERT_OK(parse("redis://queue", file, &address, &error));
    ck_assert_str_eq(address.password, "from file");
    ASSERT_OK(parse("redis://queue", NULL, &address, &error));
    ck_assert_str_eq(address.password, "from variable");
    ASSERT_FAILS(parse("redis://queue", scratch_file("empty", "\n", 1), &address, &error),
                 ERROR_INPUT, "first line");
}
END_TEST

START_TEST(a_lone_word_is_a_user_if_the_password_comes_from_elsewhere) {
    Error error;
    RedisAddress address = {0};
    unsetenv(REDIS_PASSWORD_VARIABLE);
    ASSERT_OK(parse("redis://me@queue", scratch_file("password", "a", 1), &address, &error));
    ck_assert_str_eq(address.user, "me");
    ck_assert_str_eq(address.password, "a");
    setenv(REDIS_PASSWORD_VARIABLE, "b", 1);
    ASSERT_OK(parse("redis://you@queue", NULL, &address, &error));
    ck_assert_str_eq(address.user, "you");
    ck_assert_str_eq(address.password, "b");
}
END_TEST

START_TEST(shards_are_distinct_and_of_one_pool) {
    Error error;
    RedisAddresses addresses;
    const char *urls[] = {"redis://a:6379", "redis://a", "redis://b?pool=other"};
    ASSERT_FAILS(redis_addresses_parse((TextList){urls, 2}, NULL, &addresses, &error), ERROR_INPUT,
                 "named twice");
    ASSERT_FAILS(redis_addresses_parse((TextList){urls + 1, 2}, NULL, &addresses, &error),
                 ERROR_INPUT, "the same ?pool=NAME");
}
END_TEST

START_TEST(a_name_belongs_to_one_process_at_a_time) {
    Names *names = names_new();
    Id first = id_random(), second = id_random();
    ck_assert(strcmp(names_enter(names, id_make(first, 0, 1), "w").text, "w") == 0);
    ck_assert(strcmp(names_enter(names, id_make(first, 1, 2), "w").text, "w") == 0);
    names_leave(names, id_make(first, 0, 1));
    ck_assert(strcmp(names_enter(names, id_make(second, 0, 1), "w").text, "w#2") == 0);
    names_leave(names, id_make(first, 1, 2));
    ck_assert(strcmp(names_enter(names, id_make(id_random(), 0, 1), "w").text, "w") == 0);
    names_free(names);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, urls_are_named_without_their_passwords, 0, COUNT_OF(GOOD));
    tcase_add_loop_test(tests, bad_urls_are_refused_without_being_quoted, 0, COUNT_OF(BAD));
    tcase_add_test(tests, the_url_outranks_the_file_and_the_file_the_variable);
    tcase_add_test(tests, a_lone_word_is_a_user_if_the_password_comes_from_elsewhere);
    tcase_add_test(tests, shards_are_distinct_and_of_one_pool);
    tcase_add_test(tests, a_name_belongs_to_one_process_at_a_time);
}
