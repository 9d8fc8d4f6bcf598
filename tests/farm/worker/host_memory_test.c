#include "farm/worker/host_memory.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/suite.h"

enum { MIB = 1 << 20 };

static void put(const char *name, const char *text) {
    Error error;
    Path folder = path_format("%s", scratch_path(name));
    *strrchr(folder.text, '/') = '\0';
    ASSERT_OK(folder_make(folder.text, &error));
    scratch_file(name, text, strlen(text));
}

START_TEST(the_tightest_cgroup_counts_and_without_one_the_machines_memory) {
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    put("proc/self/cgroup", _i ? "0::/pod/box\n" : "4:cpu:/\n3:memory:/pod/box\n");
    put("proc/self/mountinfo", _i ? "30 22 0:26 / /cg rw - cgroup2 cgroup2 rw\n"
                                  : "30 22 0:26 / /cg rw - cgroup cgroup rw,memory\n");
    const char *name = _i ? "memory.max" : "memory.limit_in_bytes";
    put(path_format("cg/pod/box/%s", name).text, _i ? "max\n" : "9223372036854771712\n");
    ck_assert_uint_eq(host_memory(scratch_path("."), 1).limit, physical);
    put(path_format("cg/pod/%s", name).text, "104857600\n");
    HostMemory memory = host_memory(scratch_path("."), 1);
    ck_assert(memory.limit == 100 * (uint64_t)MIB && memory.taken == 0);
}
END_TEST

// The limit is too high to hinder this process, even under a sanitizer.
START_TEST(address_space_that_is_in_use_counts_against_its_limit) {
    uint64_t limit = (uint64_t)1 << 47, used = limit - 200 * (uint64_t)MIB;
    uint64_t pages = used / (uint64_t)sysconf(_SC_PAGESIZE);
    put("proc/self/statm", path_format("%llu 100\n", (unsigned long long)pages).text);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    HostMemory memory = host_memory(scratch_path("."), 2);
    ck_assert(memory.limit == limit && memory.taken == used + 128 * (uint64_t)MIB);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_tightest_cgroup_counts_and_without_one_the_machines_memory, 0,
                        2);
    tcase_add_test(tests, address_space_that_is_in_use_counts_against_its_limit);
}
