#include <stdlib.h>
#include <sys/stat.h>

#include "cloud/gce/fleet/fleet.h"
#include "cloud/gce/fleet/rate_limit.h"
#include "cloud/gce/login_key.h"
#include "tests/support/suite.h"

START_TEST(vms_that_die_at_once_are_replaced_at_a_bounded_rate) {
    RateLimit limit = rate_limit_new(4, 0);
    size_t made = 0;
    for (int now = 0; now <= 3610; now++) {
        size_t count = rate_limit_grant(&limit, 4, now);
        rate_limit_charge(&limit, count, count, 10, now);
        made += count;
    }
    ck_assert_uint_eq(made, 3 * 4 + 12 * 4);
    ck_assert_uint_eq(rate_limit_grant(&limit, 100, 1e6), 3 * 4);
}

START_TEST(failed_creations_cost_only_a_growing_pause) {
    RateLimit limit = rate_limit_new(1, 0);
    double now = 0;
    static const double pauses[] = {100, 200, 300, 300};
    for (int i = 0; i < 4; i++) {
        rate_limit_charge(&limit, 1, 0, 100, now);
        now += pauses[i];
        ck_assert_uint_eq(rate_limit_grant(&limit, 1, now - 1), 0);
        ck_assert_uint_eq(rate_limit_grant(&limit, 3, now), 3);
    }
}

static Name label_of(const char *folder) {
    Error error;
    Scope scope = {0};
    ASSERT_OK((!folder || folder_make(folder, &error)) && fleet_add_label(&scope, folder, &error));
    return scope.labels[0].value;
}

START_TEST(the_label_follows_the_run_however_it_is_spelled) {
    Name labels[] = {label_of(scratch_path("run")), label_of(scratch_path("./run/")),
                     label_of(scratch_path("other")), label_of(NULL), label_of(NULL)};
    ck_assert_str_eq(labels[0].text, labels[1].text);
    ck_assert_str_ne(labels[0].text, labels[2].text);
    ck_assert_str_ne(labels[3].text, labels[4].text);
}

START_TEST(the_login_key_is_private_and_made_once) {
    Error error;
    setenv("XDG_CONFIG_HOME", scratch_path("config"), 1);
    Path path;
    Buffer keys[2] = {0};
    for (int i = 0; i < 2; i++)
        ASSERT_OK(login_key_find(NULL, &path, &error) &&
                  login_key_public(path.text, &keys[i], &error));
    ck_assert_str_eq(path.text, scratch_path("config/flipfarm/gce_ed25519"));
    ck_assert_str_eq(buffer_text(&keys[0]), buffer_text(&keys[1]));
    struct stat status;
    ck_assert(stat(path.text, &status) == 0 && (status.st_mode & 0777) == 0600);
    ASSERT_FAILS(login_key_public(scratch_file("junk", "junk", 4), &keys[0], &error), ERROR_INPUT,
                 "not an SSH private key");
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, vms_that_die_at_once_are_replaced_at_a_bounded_rate);
    tcase_add_test(tests, failed_creations_cost_only_a_growing_pause);
    tcase_add_test(tests, the_label_follows_the_run_however_it_is_spelled);
    tcase_add_test(tests, the_login_key_is_private_and_made_once);
}
