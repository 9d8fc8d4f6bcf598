// One worker's side of the scheduler: its leases, and its speed and health, which outlast a job
// and a connection. No I/O.
#pragma once

#include "farm/schedule/schedule.h"

typedef struct {
    int number;
    int threads; // 0 while it is away
    Leases leases;
    uint32_t load;      // tasks in hand, of all jobs
    uint32_t long_load; // those of them that are long

    double speed; // of each thread, where the mean of those that are present is 1
    Pace pace;    // with the tasks of any job
    double last_result, last_progress;
    double waited; // seconds without progress on tasks that were then no longer needed

    bool proven;   // it has finished a task
    int mishaps;   // failures with tasks in hand since it last finished one
    bool draining; // it gets nothing until it is free to run a suspect
    double next_search;
} Member;

typedef struct {
    Schedule *job;
    uint32_t first, count;
} Assignment;

// Leases it the first run of `tasks`, which are some of `source`, cut to `most`. Returns that run.
uint64_t member_grant(Member *member, Lease source, uint64_t tasks, uint32_t most, double now,
                      Assignment *assignment);

// Takes a finished task out of its leases, if it is there.
void member_finish(Member *member, Schedule *job, uint32_t index, double now);

// The same after a failed attempt. Returns whether the task may have another.
bool member_fail(Member *member, Schedule *job, uint32_t index, double now);

// Takes back its leases of one job, or with NULL of all.
void member_take_back(Member *member, const Schedule *job, bool failed);

// Ends its leases of a job that is over.
void member_end_job(Member *member, Schedule *job, double now);

bool member_has_suspect(const Member *member);
bool member_has_undone(const Member *member, const Schedule *job); // tasks in hand

// In tasks a second, and 0 if not yet known: for one job, and lately for any.
double member_rate(const Member *member, Schedule *job);
double member_recent_rate(const Member *member);

// Learns the workers' speeds from their paces in a job, and the job's cost from their speeds.
void members_rate(Member *members, size_t count, Schedule *job);
