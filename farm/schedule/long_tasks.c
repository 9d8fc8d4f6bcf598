#include "farm/schedule/long_tasks.h"

#include <math.h>

#include "base/memory.h"

static const double MUCH_FASTER = 2;
static const double LEAST_GAIN_SECONDS = 0.1; // of a copy

uint32_t long_task_room(const Member *member, Schedule *job) {
    const Part *part = schedule_part(job, member->number);
    int64_t room = (int64_t)member->threads - member->long_load;
    if (part->most > 0)
        room = MIN(room, (int64_t)part->most - part->load);
    return part->declined ? 0 : (uint32_t)MAX(room, 0);
}

double long_task_seconds(const Member *member, const Schedule *job) {
    return job->task_seconds / member->speed;
}

static double usable_speed(const Member *member, Schedule *job) {
    return schedule_part(job, member->number)->is_late ? 0 : member->speed;
}

// Whether much faster workers have room for all the tasks that are waiting.
static bool is_outpaced(Crew crew, const Member *member, Schedule *job, const Lease *retry) {
    size_t room = 0;
    double speed = MUCH_FASTER * usable_speed(member, job);
    for (const Member *other = crew.members; other < crew.members + crew.count; other++) {
        bool has_failed =
            retry && retry->failures + retry->errors > 0 && retry->failed_on == other->number;
        if (usable_speed(other, job) > speed && other->mishaps == 0 && !other->draining &&
            !has_failed && !member_has_suspect(other))
            room += long_task_room(other, job);
    }
    return room >= job->retries.count + (job->shape.tasks - job->fresh);
}

bool long_task_lease(Crew crew, Member *member, Schedule *job, Lease *retry, double now,
                     Assignment *assignment) {
    Lease fresh = schedule_fresh(job);
    if ((!retry && !fresh.pending) || is_outpaced(crew, member, job, retry))
        return false;
    if (retry) {
        retry->pending ^= member_grant(member, *retry, retry->pending, 1, now, assignment);
    } else {
        member_grant(member, fresh, fresh.pending, 1, now, assignment);
        job->fresh = assignment->first + 1;
    }
    return true;
}

static bool may_be_copied(const Lease *lease, const Schedule *job) {
    return lease->job == job && lease->copies < MAX_COPIES && lease->failures < SUSPECT_FAILURES &&
           schedule_not_done(job, lease->first, lease->pending & ~lease->copied);
}

// The lease that looks furthest from its end, if that is more than `seconds` away. One that is
// overdue is taken to need as long again as it is overdue.
static Lease *find_late(Crew crew, const Member *helper, Schedule *job, double seconds,
                        double now) {
    if (now == job->searched && job->longest_wait <= seconds)
        return NULL;
    job->searched = now;
    job->longest_wait = 0;
    Lease *late = NULL;
    for (const Member *member = crew.members; member < crew.members + crew.count; member++) {
        for (size_t i = 0; member->long_load > 0 && i < member->leases.count; i++) {
            Lease *lease = &member->leases.items[i];
            if (!may_be_copied(lease, job))
                continue;
            double wait = fabs(lease->granted + long_task_seconds(member, job) - now);
            job->longest_wait = MAX(job->longest_wait, wait);
            if (member != helper && wait > seconds) {
                seconds = wait;
                late = lease;
            }
        }
    }
    return late;
}

bool long_task_copy(Crew crew, Member *helper, Schedule *job, double now, Assignment *assignment) {
    if (!job->shape.is_pure || schedule_part(job, helper->number)->is_late)
        return false;
    double seconds = long_task_seconds(helper, job) + LEAST_GAIN_SECONDS;
    Lease *late = find_late(crew, helper, job, seconds, now);
    if (!late)
        return false;
    Lease copy = *late;
    copy.copies++;
    late->copied |= member_grant(helper, copy, copy.pending, 1, now, assignment);
    return true;
}
