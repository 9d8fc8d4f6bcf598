// How much memory a worker may use.
#pragma once

#include "farm/protocol/protocol.h"

// The tightest of the physical memory, the cgroups' limits and the limit on address space. Call it
// once the threads have started. `root` is as in cgroup_limit().
HostMemory host_memory(const char *root, int threads);
