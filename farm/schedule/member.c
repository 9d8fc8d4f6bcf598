#include "farm/schedule/member.h"

#include <string.h>

#include "base/memory.h"

static const double PACE_SECONDS = 2;  // over which a pace is averaged
static const double SPEED_SECONDS = 2; // of work that a known speed counts for against a new one
static const double LEAST_SPEED = 0.01;

static void pace_add(Pace *pace, double tasks, double seconds) {
    double keep = PACE_SECONDS / (PACE_SECONDS + seconds);
    *pace = (Pace){pace->tasks * keep + tasks, pace->seconds * keep + seconds};
}

static double pace_rate(Pace pace) {
    return pace.tasks / MAX(pace.seconds, 1e-4);
}

uint64_t member_grant(Member *member, Lease source, uint64_t tasks, uint32_t most, double now,
                      Assignment *assignment) {
    int start = __builtin_ctzll(tasks);
    uint64_t run = tasks & ~(tasks + (tasks & -tasks));
    source.pending = most >= 64 ? run : run & (((uint64_t)1 << most) - 1) << start;
    source.copied = 0;
    *assignment = (Assignment){source.job, source.first + (uint32_t)start,
                               (uint32_t)__builtin_popcountll(source.pending)};
    source.granted = now;
    if (member->load == member->long_load)
        member->last_result = now;
    if (member->load == 0)
        member->last_progress = now - member->waited;
    Part *part = schedule_part(source.job, member->number);
    part->load += assignment->count;
    part->exhausted = false;
    member->load += assignment->count;
    member->long_load += source.job->shape.is_long ? assignment->count : 0;
    leases_push(&member->leases, source);
    return source.pending;
}

// Gives the task as a lease of its own, with nothing pending if the worker did not hold it.
static Lease member_release(Member *member, Schedule *job, uint32_t index) {
    Leases *leases = &member->leases;
    for (size_t i = 0; i < leases->count; i++) {
        Lease *lease = &leases->items[i], task = *lease;
        uint32_t place = index - lease->first;
        if (lease->job != job || place >= MAX_LEASE_TASKS || !(lease->pending >> place & 1))
            continue;
        task.pending = (uint64_t)1 << place;
        lease->pending ^= task.pending;
        if (!lease->pending)
            memmove(lease, lease + 1, (--leases->count - i) * sizeof *lease);
        schedule_part(job, member->number)->load--;
        member->load--;
        member->long_load -= job->shape.is_long;
        return task;
    }
    return (Lease){0};
}

void member_finish(Member *member, Schedule *job, uint32_t index, double now) {
    Lease task = member_release(member, job, index);
    if (!task.pending)
        return;
    Part *part = schedule_part(job, member->number);
    if (job->shape.is_long) {
        job->finished.tasks++;
        job->finished.seconds += (now - task.granted) * member->speed;
        job->task_seconds = job->finished.seconds / job->finished.tasks;
    } else if (member->long_load == 0) { // otherwise its threads have had other work
        pace_add(&part->pace, 1, now - member->last_result);
        pace_add(&member->pace, 1, now - member->last_result);
    }
    member->last_result = member->last_progress = now;
    member->proven = part->proven = true;
    member->waited = 0;
    member->mishaps = part->errors = 0;
}

bool member_fail(Member *member, Schedule *job, uint32_t index, double now) {
    Lease task = member_release(member, job, index);
    if (!task.pending)
        return true;
    member->last_progress = now;
    return schedule_retry(job, task, member->number);
}

static void member_drop_leases(Member *member, const Schedule *job) {
    Leases *leases = &member->leases;
    size_t kept = 0;
    for (size_t i = 0; i < leases->count; i++) {
        Lease lease = leases->items[i];
        if (job && lease.job != job) {
            leases->items[kept++] = lease;
        } else {
            uint32_t count = (uint32_t)__builtin_popcountll(lease.pending);
            member->load -= count;
            member->long_load -= lease.job->shape.is_long ? count : 0;
            schedule_part(lease.job, member->number)->load = 0;
        }
    }
    leases->count = kept;
}

// Last first, so that the stacks give them out again in their order.
void member_take_back(Member *member, const Schedule *job, bool failed) {
    for (size_t i = member->leases.count; i-- > 0;) {
        Lease lease = member->leases.items[i];
        if (!job || lease.job == job)
            schedule_take_back(lease.job, lease, member->number, failed);
    }
    member_drop_leases(member, job);
}

// The time in which it gave nothing counts against its speed, and towards its next lease's end.
// Otherwise one that hangs would never be noticed in jobs that are shorter than a lease.
void member_end_job(Member *member, Schedule *job, double now) {
    Part *part = schedule_part(job, member->number);
    if (part->load == 0)
        return;
    if (part->load == member->load) {
        pace_add(&part->pace, 0, now - member->last_result);
        member->waited = now - member->last_progress;
    }
    if (job->shape.is_long)
        member->last_result = now;
    member_drop_leases(member, job);
}

bool member_has_suspect(const Member *member) {
    return member->leases.count > 0 && member->leases.items[0].failures >= SUSPECT_FAILURES;
}

bool member_has_undone(const Member *member, const Schedule *job) {
    for (size_t i = 0; i < member->leases.count; i++) {
        const Lease *lease = &member->leases.items[i];
        if (lease->job == job && schedule_not_done(job, lease->first, lease->pending))
            return true;
    }
    return false;
}

double member_rate(const Member *member, Schedule *job) {
    Pace pace = schedule_part(job, member->number)->pace;
    if (pace.tasks > 0)
        return pace_rate(pace);
    return job->task_seconds > 0 ? member->threads * member->speed / job->task_seconds : 0;
}

double member_recent_rate(const Member *member) {
    return pace_rate(member->pace);
}

void members_rate(Member *members, size_t count, Schedule *job) {
    if (count == 0 || job->shape.is_long) // `members` may be NULL
        return;
    Pace all = {0};
    for (Member *member = members; member < members + count; member++) {
        Pace pace = schedule_part(job, member->number)->pace;
        all.tasks += member->threads > 0 ? pace.tasks : 0;
        all.seconds += pace.seconds * member->threads * member->speed;
    }
    if (all.tasks <= 0)
        return;
    job->task_seconds = all.seconds / all.tasks;
    double threads = 0, speed = 0;
    for (Member *member = members; member < members + count; member++) {
        if (member->threads == 0)
            continue;
        Pace pace = schedule_part(job, member->number)->pace;
        double work = pace.tasks * job->task_seconds / member->threads;
        member->speed = MAX((member->speed * SPEED_SECONDS + work) / (SPEED_SECONDS + pace.seconds),
                            LEAST_SPEED);
        threads += member->threads;
        speed += member->threads * member->speed;
    }
    for (Member *member = members; member < members + count; member++)
        member->speed *= member->threads > 0 ? threads / speed : 1;
}
