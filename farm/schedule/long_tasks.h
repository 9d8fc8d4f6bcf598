// Decides who runs long tasks, which go out singly and only to a free thread. No I/O.
#pragma once

#include "farm/schedule/member.h"

typedef struct {
    Member *members;
    size_t count;
} Crew;

uint32_t long_task_room(const Member *member, Schedule *job); // how many more it may hold

// From a lease to its result, as is to be expected.
double long_task_seconds(const Member *member, const Schedule *job);

// These are for a member with room. The first leases a task of `retry`, which may be NULL, or else
// a fresh one. The second leases a copy that is likely to finish before the task that it copies.
bool long_task_lease(Crew crew, Member *member, Schedule *job, Lease *retry, double now,
                     Assignment *assignment);
bool long_task_copy(Crew crew, Member *helper, Schedule *job, double now, Assignment *assignment);
