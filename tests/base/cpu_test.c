#include "base/cpu.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "tests/support/suite.h"

static void put(const char *name, const char *text) {
    Error error;
    Path folder = path_format("%s", scratch_path(name));
    *strrchr(folder.text, '/') = '\0';
    ASSERT_OK(folder_make(folder.text, &error));
    scratch_file(name, text, strlen(text));
}

static int limit(void) {
    return cpu_limit(scratch_path("."));
}

static void enter_v2(const char *cgroups) {
    put("proc/self/cgroup", cgroups);
    put("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
}

static const struct {
    const char *text;
    int cores;
} QUOTAS[] = {
    {"200000 100000\n", 2},
    {"200001 100000\n", 3},
    {"1000 100000\n", 1},
    {"150000 50000", 3},
    {"max 100000\n", INT_MAX},
    {"100000 0\n", INT_MAX},
    {"100000\n", INT_MAX},
    {"99999999999999999999 1\n", INT_MAX},
    {"", INT_MAX},
};

START_TEST(a_quota_is_rounded_up_to_cores) {
    enter_v2("0::/\n");
    put("cg/cpu.max", QUOTAS[_i].text);
    ck_assert_int_eq(limit(), QUOTAS[_i].cores);
}
END_TEST

START_TEST(the_tightest_of_the_own_cgroup_and_its_parents_counts) {
    enter_v2("0::/pods/a:b/box\n");
    put("cg/pods/other/cpu.max", "100000 100000\n");
    put("cpu.max", "100000 100000\n");
    put("cg/pods/a:b/box/cpu.max", "800000 100000\n");
    put("cg/pods/a:b/cpu.max", "max 100000\n");
    ck_assert_int_eq(limit(), 8);
    put("cg/pods/cpu.max", "500000 100000\n");
    ck_assert_int_eq(limit(), 5);
    put("cg/cpu.max", "600000 100000\n");
    ck_assert_int_eq(limit(), 5);
}
END_TEST

START_TEST(v1_is_found_where_a_container_has_it_mounted) {
    put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/id/job\n0::/\n");
    put("proc/self/mountinfo", "31 30 0:27 / /set ro - cgroup cgroup rw,cpuset\n"
                               "32 30 0:28 /docker/id /c\\040g ro - cgroup cgroup rw,cpu,cpuacct\n"
                               "33 30 0:29 / /unified ro - cgroup2 cgroup2 rw\n");
    put("set/cpu.cfs_quota_us", "100000\n");
    put("set/cpu.cfs_period_us", "100000\n");
    put("c g/cpu.cfs_quota_us", "-1\n");
    put("c g/cpu.cfs_period_us", "100000\n");
    ck_assert_int_eq(limit(), INT_MAX);
    put("c g/cpu.cfs_quota_us", "350000\n");
    ck_assert_int_eq(limit(), 4);
    put("c g/job/cpu.cfs_quota_us", "100000\n");
    put("c g/job/cpu.cfs_period_us", "50000\n");
    ck_assert_int_eq(limit(), 2);
    put("proc/self/cgroup", "4:cpu,cpuacct:/docker/id2\n");
    ck_assert_int_eq(limit(), INT_MAX);
}
END_TEST

START_TEST(what_is_missing_or_is_not_ours_sets_no_limit) {
    ck_assert_int_eq(limit(), INT_MAX);
    put("cg/cpu.max", "100000 100000\n");
    enter_v2("0::/../outside\n");
    ck_assert_int_eq(limit(), INT_MAX);
    enter_v2("\n0\n0:\n");
    ck_assert_int_eq(limit(), INT_MAX);
    enter_v2("0::/\n");
    put("proc/self/mountinfo", "\n - \n1 2 - cgroup2 cgroup2 rw\n30 22 0:26 / /cg rw - cgroup2");
    ck_assert_int_eq(limit(), INT_MAX);
}
END_TEST

START_TEST(the_count_is_within_the_real_limit) {
    ck_assert_int_ge(cpu_count(), 1);
    ck_assert_int_le(cpu_count(), cpu_limit(""));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_quota_is_rounded_up_to_cores, 0, COUNT_OF(QUOTAS));
    tcase_add_test(tests, the_tightest_of_the_own_cgroup_and_its_parents_counts);
    tcase_add_test(tests, v1_is_found_where_a_container_has_it_mounted);
    tcase_add_test(tests, what_is_missing_or_is_not_ours_sets_no_limit);
    tcase_add_test(tests, the_count_is_within_the_real_limit);
}
