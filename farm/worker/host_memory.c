#include "farm/worker/host_memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/memory.h"

enum { ARENA_BYTES = 64 << 20 }; // of address space, which glibc sets aside for each thread

static int64_t folder_limit(const char *folder, bool v2) {
    long long numbers[2];
    cgroup_read_numbers(folder, v2 ? "memory.max" : "memory.limit_in_bytes", numbers);
    return numbers[0] > 0 ? numbers[0] : INT64_MAX;
}

HostMemory host_memory(const char *root, int threads) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * page;
    uint64_t allowed = (uint64_t)cgroup_limit(root, "memory", folder_limit);
    HostMemory memory = {.limit = MIN(physical, allowed)};
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return memory;
    long long pages[2];
    cgroup_read_numbers(root, "proc/self/statm", pages);
    uint64_t taken = (uint64_t)pages[0] * page + (uint64_t)threads * ARENA_BYTES;
    return space.rlim_cur < memory.limit + taken ? (HostMemory){space.rlim_cur, taken} : memory;
}
