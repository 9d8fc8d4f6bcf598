#include "base/cpu.h"

#include <limits.h>
#include <sched.h>

#include "base/cgroup.h"
#include "base/memory.h"

static int64_t folder_limit(const char *folder, bool v2) {
    long long first[2], second[2] = {0};
    cgroup_read_numbers(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", first);
    if (!v2)
        cgroup_read_numbers(folder, "cpu.cfs_period_us", second);
    long long quota = first[0], period = v2 ? first[1] : second[0];
    if (quota <= 0 || period <= 0)
        return INT64_MAX;
    return (quota - 1) / period + 1;
}

int cpu_limit(const char *root) {
    int64_t limit = cgroup_limit(root, "cpu", folder_limit);
    return (int)MIN(limit, INT_MAX);
}

int cpu_count(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    int limit = cpu_limit("");
    return MIN(cores, limit);
}
