// The limits that this process's cgroups, of v1 or v2, put on it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The limit that one cgroup's folder sets, or INT64_MAX.
typedef int64_t (*FolderLimit)(const char *folder, bool v2);

// The tightest of its cgroups and their parents; INT64_MAX without one. `root` goes before every
// path that is read: "" for the real ones.
int64_t cgroup_limit(const char *root, const char *controller, FolderLimit limit_of);

// A file's first two numbers. Words, such as "max", give 0, as does an unreadable file.
void cgroup_read_numbers(const char *folder, const char *name, long long numbers[2]);
