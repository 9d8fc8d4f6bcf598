#include "farm/schedule/scheduler.h"

#include <math.h>

#include "base/memory.h"
#include "farm/schedule/long_tasks.h"

enum {
    MAX_DOUBLINGS = 6,          // of the lease of a task that has failed
    MAX_LOAD_PER_THREAD = 2048, // of one job
    MAX_LOADS = 4,              // of that size, for jobs that overtake each other
    OVERDUE_BATCHES = 8,
    OVERDUE_LONG_TASKS = 3,
};

static const double DEPTH_SECONDS = 1; // of work at a worker, so that its results come in batches
static const double AHEAD_SECONDS = 0.25; // of work that is left when it begins its next job
static const double LATE_SECONDS = 0.1;   // the least that copying a straggler must save
static const double OVERDUE_SECONDS = 1, RATING_SECONDS = 1;

struct Scheduler {
    double lease_seconds;
    Schedule **jobs; // in the order in which they are served
    size_t job_count, job_capacity;
    Member *members;
    size_t member_count, member_capacity;
    size_t present, draining;
    double speed;        // of all the threads that are present
    double long_seconds; // a generous guess at a long task, until its job has finished one
};

Scheduler *scheduler_new(double lease_seconds) {
    Scheduler *scheduler = memory_new(1, sizeof *scheduler);
    scheduler->lease_seconds = lease_seconds;
    scheduler->long_seconds = lease_seconds / 4;
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->member_count; i++)
        free(scheduler->members[i].leases.items);
    free(scheduler->members);
    free((void *)scheduler->jobs);
    free(scheduler);
}

static void sum_speed(Scheduler *scheduler) {
    scheduler->speed = 0;
    for (size_t i = 0; i < scheduler->member_count; i++)
        scheduler->speed += scheduler->members[i].threads * scheduler->members[i].speed;
}

static void rate_members(Scheduler *scheduler, Schedule *job, double now) {
    members_rate(scheduler->members, scheduler->member_count, job);
    sum_speed(scheduler);
    job->next_rating = now + RATING_SECONDS;
}

void scheduler_add(Scheduler *scheduler, Schedule *job) {
    scheduler->jobs = (Schedule **)memory_reserve((void *)scheduler->jobs, &scheduler->job_capacity,
                                                  scheduler->job_count + 1, sizeof(Schedule *));
    size_t place = scheduler->job_count++;
    for (; place > 0 && scheduler->jobs[place - 1]->shape.priority < job->shape.priority; place--)
        scheduler->jobs[place] = scheduler->jobs[place - 1];
    scheduler->jobs[place] = job;
    if (job->shape.is_long)
        job->task_seconds = scheduler->long_seconds;
}

void scheduler_remove(Scheduler *scheduler, Schedule *job, double now) {
    for (size_t i = 0; i < scheduler->member_count; i++)
        member_end_job(&scheduler->members[i], job, now);
    rate_members(scheduler, job, now);
    if (job->finished.tasks > 0)
        scheduler->long_seconds = 2 * job->task_seconds;
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (scheduler->jobs[i] != job)
            scheduler->jobs[kept++] = scheduler->jobs[i];
    scheduler->job_count = kept;
}

Schedule *scheduler_job(const Scheduler *scheduler, size_t place) {
    return place < scheduler->job_count ? scheduler->jobs[place] : NULL;
}

void scheduler_join(Scheduler *scheduler, int worker, int threads) {
    scheduler->members = memory_reserve(scheduler->members, &scheduler->member_capacity,
                                        (size_t)worker + 1, sizeof(Member));
    for (; scheduler->member_count <= (size_t)worker; scheduler->member_count++)
        scheduler->members[scheduler->member_count] =
            (Member){.number = (int)scheduler->member_count, .speed = 1};
    scheduler_leave(scheduler, worker, false);
    scheduler->members[worker].threads = threads;
    scheduler->present++;
    sum_speed(scheduler);
}

static void set_draining(Scheduler *scheduler, Member *member, bool draining) {
    scheduler->draining += (size_t)draining - (size_t)member->draining;
    member->draining = draining;
}

void scheduler_leave(Scheduler *scheduler, int worker, bool failed) {
    if ((size_t)worker >= scheduler->member_count || scheduler->members[worker].threads == 0)
        return;
    Member *member = &scheduler->members[worker];
    member->mishaps += failed && member->load > 0;
    member_take_back(member, NULL, failed);
    for (size_t i = 0; i < scheduler->job_count; i++)
        schedule_part(scheduler->jobs[i], worker)->declined = false;
    set_draining(scheduler, member, false);
    member->threads = 0;
    member->waited = 0;
    scheduler->present--;
    sum_speed(scheduler);
}

void scheduler_forget(Scheduler *scheduler, int worker) {
    if ((size_t)worker >= scheduler->member_count)
        return;
    Member *member = &scheduler->members[worker];
    *member = (Member){.number = worker, .leases = member->leases, .speed = 1};
    for (size_t i = 0; i < scheduler->job_count; i++)
        *schedule_part(scheduler->jobs[i], worker) = (Part){0};
}

void scheduler_decline(Scheduler *scheduler, Schedule *job, int worker) {
    member_take_back(&scheduler->members[worker], job, false);
    schedule_part(job, worker)->declined = true;
}

void scheduler_progress(Scheduler *scheduler, int worker, double now) {
    scheduler->members[worker].last_progress = now;
    scheduler->members[worker].waited = 0;
}

bool scheduler_result(Scheduler *scheduler, Schedule *job, int worker, uint32_t index, double now) {
    member_finish(&scheduler->members[worker], job, index, now);
    if (now >= job->next_rating)
        rate_members(scheduler, job, now);
    bool is_first = !schedule_is_done(job, index);
    schedule_set_done(job, index, true);
    return is_first;
}

bool scheduler_fail_task(Scheduler *scheduler, Schedule *job, int worker, uint32_t index,
                         double now) {
    return member_fail(&scheduler->members[worker], job, index, now);
}

static bool has_finished_task(const Schedule *job) {
    return job->done_count > 0 && schedule_is_done(job, job->latest_done);
}

static bool keeps_failing(const Member *member) {
    return member->mishaps > SUSPECT_FAILURES;
}

static bool has_declined(const Scheduler *scheduler, int worker) {
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (schedule_part(scheduler->jobs[i], worker)->declined)
            return true;
    return false;
}

// It needs a task on which to clear itself, or a sound worker that is sure to finish one.
bool scheduler_is_broken(const Scheduler *scheduler, int worker) {
    if (!keeps_failing(&scheduler->members[worker]))
        return false;
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (has_finished_task(scheduler->jobs[i]) &&
            !schedule_part(scheduler->jobs[i], worker)->declined)
            return true;
    for (size_t i = 0; i < scheduler->member_count; i++) {
        const Member *other = &scheduler->members[i];
        if (other->threads > 0 && !keeps_failing(other) && !has_declined(scheduler, other->number))
            return true;
    }
    return false;
}

bool scheduler_is_hopeless(const Scheduler *scheduler, int worker) {
    if ((size_t)worker >= scheduler->member_count)
        return false;
    const Member *member = &scheduler->members[worker];
    return !member->proven && member->mishaps >= MAX_FAILURES / 2;
}

// A suspect goes to another host than last time, and to one that is known to work, if possible.
static int witness_rank(const Scheduler *scheduler, const Lease *suspect, int worker) {
    const Part *part = schedule_part(suspect->job, worker);
    if (scheduler->members[worker].threads == 0 || part->declined ||
        scheduler_is_broken(scheduler, worker))
        return -1;
    return 2 * (worker != suspect->failed_on) + part->proven;
}

static bool is_best_witness(const Scheduler *scheduler, const Lease *suspect, int worker) {
    int rank = witness_rank(scheduler, suspect, worker);
    for (int other = 0; rank < 3 && (size_t)other < scheduler->member_count; other++)
        if (witness_rank(scheduler, suspect, other) > rank)
            return false;
    return true;
}

// A host may break after it has worked. So one that has failed shows on a finished task that it
// works, alone and with as long a lease as a task of so many failures has.
static void lease_test(Member *member, Schedule *job, int failures, double now,
                       Assignment *assignment) {
    member_grant(member, (Lease){job, job->latest_done, .failures = failures}, 1, 1, now,
                 assignment);
}

static bool lease_to_broken(Scheduler *scheduler, Member *member, double now,
                            Assignment *assignment) {
    for (size_t i = 0; member->load == 0 && i < scheduler->job_count; i++) {
        Schedule *job = scheduler->jobs[i];
        if (has_finished_task(job) && !schedule_is_complete(job) &&
            !schedule_part(job, member->number)->declined) {
            lease_test(member, job, SUSPECT_FAILURES, now, assignment);
            return true;
        }
    }
    return false;
}

static bool lease_suspect(Scheduler *scheduler, Member *member, Schedule *job, double now,
                          Assignment *assignment) {
    Lease *suspect = schedule_top(job, &job->suspects);
    if (!suspect || !is_best_witness(scheduler, suspect, member->number))
        return false;
    if (member->load > 0) {
        set_draining(scheduler, member, scheduler->draining < job->suspects.count);
        return false;
    }
    if (member->mishaps > 0 && has_finished_task(job))
        lease_test(member, job, suspect->failures, now, assignment);
    else
        suspect->pending ^= member_grant(member, *suspect, suspect->pending, 1, now, assignment);
    return true;
}

// A retry goes to another worker than the one that failed, if there is one.
static Lease *find_retry(const Scheduler *scheduler, const Member *member, Schedule *job) {
    Lease *retry = schedule_top(job, &job->retries);
    if (!retry || retry->failures + retry->errors == 0 || retry->failed_on != member->number)
        return retry;
    for (int other = 0; (size_t)other < scheduler->member_count; other++)
        if (other != member->number && witness_rank(scheduler, retry, other) >= 0)
            return NULL;
    return retry;
}

// Its part of what is left, by its speed, so that all workers reach the end together.
static double member_share(const Scheduler *scheduler, const Member *member, const Schedule *job) {
    double left = job->shape.tasks - job->done_count;
    return MAX(ceil(left * member->threads * member->speed / scheduler->speed - 1e-6),
               member->threads);
}

// What it should hold: enough to fill its threads twice, and DEPTH_SECONDS on top.
static double member_depth(const Member *member, Schedule *job) {
    double rate = member_rate(member, job);
    if (rate == 0 && member->long_load > 0) // it is not timed meanwhile
        rate = member_recent_rate(member);
    double depth = 2.0 * member->threads * job->shape.tasks_at_once + floor(rate * DEPTH_SECONDS);
    return MIN(depth, (double)member->threads * MAX_LOAD_PER_THREAD);
}

typedef enum { LEASED, FULL, NOTHING_LEFT } Offer;

static Offer lease_waiting(Scheduler *scheduler, Member *member, Schedule *job, double now,
                           Assignment *assignment) {
    Lease *retry = find_retry(scheduler, member, job), fresh = schedule_fresh(job);
    if (!retry && !fresh.pending)
        return NOTHING_LEFT;
    double share = member_share(scheduler, member, job), depth = member_depth(member, job);
    uint32_t wanted = (uint32_t)MIN(share, depth), load = schedule_part(job, member->number)->load;
    if (load + wanted / 8 >= wanted) // small top-ups are put off
        return share <= depth ? NOTHING_LEFT : FULL;
    if (retry) {
        retry->pending ^=
            member_grant(member, *retry, retry->pending, wanted - load, now, assignment);
    } else {
        member_grant(member, fresh, fresh.pending, wanted - load, now, assignment);
        job->fresh = assignment->first + assignment->count;
    }
    return LEASED;
}

// The worker that looks furthest from finishing the job, if that is more than `seconds` away.
static Member *find_straggler(Scheduler *scheduler, const Member *helper, Schedule *job,
                              double seconds, double now) {
    if (now == job->searched && job->longest_wait <= seconds)
        return NULL;
    job->searched = now;
    job->longest_wait = 0;
    Member *straggler = NULL;
    for (size_t i = 0; i < scheduler->member_count; i++) {
        Member *member = &scheduler->members[i];
        Part part = *schedule_part(job, member->number);
        if (part.load == 0 || part.exhausted)
            continue;
        double backlog = part.pace.tasks > 0 ? part.load / member_rate(member, job) : 0;
        double wait = MAX(backlog, now - member->last_result);
        job->longest_wait = MAX(job->longest_wait, wait);
        if (member != helper && wait > seconds) {
            seconds = wait;
            straggler = member;
        }
    }
    return straggler;
}

static uint32_t batch_tasks(const Member *member, const Schedule *job) {
    return (uint32_t)(member->threads * job->shape.tasks_at_once);
}

// The helper copies the tasks that a straggler would come to last.
static bool lease_copy(Scheduler *scheduler, Member *helper, Schedule *job, double seconds,
                       double now, Assignment *assignment) {
    Member *straggler;
    while (job->shape.is_pure &&
           (straggler = find_straggler(scheduler, helper, job, seconds, now))) {
        for (size_t i = straggler->leases.count; i-- > 0;) {
            Lease *lease = &straggler->leases.items[i], copy = *lease;
            if (lease->job != job || ++copy.copies > MAX_COPIES ||
                copy.failures >= SUSPECT_FAILURES)
                continue;
            uint64_t tasks = schedule_not_done(job, lease->first, lease->pending & ~lease->copied);
            if (tasks) {
                double most =
                    MAX(batch_tasks(helper, job), member_rate(helper, job) * LATE_SECONDS);
                lease->copied |= member_grant(
                    helper, copy, tasks, (uint32_t)MIN(most, MAX_LEASE_TASKS), now, assignment);
                return true;
            }
        }
        schedule_part(job, straggler->number)->exhausted = true;
    }
    return false;
}

double scheduler_overdue_seconds(const Scheduler *scheduler, Schedule *job, int worker) {
    const Member *member = &scheduler->members[worker];
    if (job->shape.is_long)
        return OVERDUE_SECONDS + OVERDUE_LONG_TASKS * long_task_seconds(member, job);
    double rate = member_rate(member, job);
    rate = rate > 0 ? rate : member_recent_rate(member);
    return rate > 0 ? OVERDUE_SECONDS + OVERDUE_BATCHES * batch_tasks(member, job) / rate
                    : scheduler->lease_seconds;
}

// A copy takes time from the jobs after this one, so it is made only for a worker that is overdue.
static bool lease_overdue(Scheduler *scheduler, Member *helper, Schedule *job, double now,
                          Assignment *assignment) {
    if (now < job->next_search || schedule_part(job, helper->number)->load > 0)
        return false;
    if (lease_copy(scheduler, helper, job,
                   scheduler_overdue_seconds(scheduler, job, helper->number), now, assignment))
        return true;
    job->next_search = now + LATE_SECONDS;
    return false;
}

static bool serves(const Member *member, Schedule *job) {
    return !schedule_is_complete(job) && !schedule_part(job, member->number)->declined;
}

// A worker with idle threads copies whatever it would finish sooner.
static bool lease_to_idle(Scheduler *scheduler, Member *helper, double now,
                          Assignment *assignment) {
    if (helper->load >= (uint32_t)helper->threads || now < helper->next_search)
        return false;
    for (size_t i = 0; i < scheduler->job_count; i++) {
        Schedule *job = scheduler->jobs[i];
        double rate = member_rate(helper, job);
        double seconds = LATE_SECONDS + (rate > 0 ? batch_tasks(helper, job) / rate : 0);
        if (!job->shape.is_long && serves(helper, job) &&
            lease_copy(scheduler, helper, job, seconds, now, assignment))
            return true;
    }
    helper->next_search = now + LATE_SECONDS / 4;
    return false;
}

static bool lease_long(Scheduler *scheduler, Member *member, Schedule *job, double now,
                       Assignment *assignment) {
    if (!serves(member, job))
        return false;
    Crew crew = {scheduler->members, scheduler->member_count};
    return lease_suspect(scheduler, member, job, now, assignment) ||
           (!member->draining && long_task_room(member, job) > 0 &&
            (long_task_lease(crew, member, job, find_retry(scheduler, member, job), now,
                             assignment) ||
             long_task_copy(crew, member, job, now, assignment)));
}

static bool is_overloaded(const Member *member) {
    return member->load >= (uint32_t)member->threads * MAX_LOAD_PER_THREAD * MAX_LOADS;
}

bool scheduler_next(Scheduler *scheduler, int worker, double now, Assignment *assignment) {
    Member *member = &scheduler->members[worker];
    set_draining(scheduler, member, false);
    if (member_has_suspect(member) || is_overloaded(member))
        return false;
    if (scheduler_is_broken(scheduler, worker))
        return lease_to_broken(scheduler, member, now, assignment);
    // A later job is begun only when the tasks of the earlier ones are running out. Those of one
    // batch end together, so there is always another behind it.
    double ahead = 0, batches = 0,
           enough = 2.0 * member->threads + floor(member_recent_rate(member) * AHEAD_SECONDS);
    for (size_t i = 0; i < scheduler->job_count && (ahead < enough || batches < 2); i++) {
        Schedule *job = scheduler->jobs[i];
        if (job->shape.is_long) { // it may have to wait for its input, so it fills no queue
            if (lease_long(scheduler, member, job, now, assignment))
                return true;
            continue;
        }
        if (serves(member, job)) {
            if (lease_suspect(scheduler, member, job, now, assignment))
                return true;
            Offer offer =
                member->draining ? FULL : lease_waiting(scheduler, member, job, now, assignment);
            if (offer != NOTHING_LEFT)
                return offer == LEASED;
            if (lease_overdue(scheduler, member, job, now, assignment))
                return true;
        }
        double load = schedule_part(job, worker)->load;
        ahead += load;
        batches += ceil(load / batch_tasks(member, job));
    }
    return lease_to_idle(scheduler, member, now, assignment);
}

bool scheduler_repeat(Scheduler *scheduler, Schedule *job, int worker, uint32_t index, double now) {
    Member *member = &scheduler->members[worker];
    if (member->mishaps > 0 || member->draining || member_has_suspect(member) ||
        is_overloaded(member) || schedule_part(job, worker)->declined ||
        (job->shape.is_long && long_task_room(member, job) == 0))
        return false;
    member_grant(member, (Lease){job, .first = index}, 1, 1, now, &(Assignment){0});
    return true;
}

bool scheduler_awaits(const Scheduler *scheduler, const Schedule *job, int worker) {
    return member_has_undone(&scheduler->members[worker], job);
}

// A suspect gets longer each time, in case it is only slow to show progress.
bool scheduler_expired(const Scheduler *scheduler, int worker, double now) {
    const Member *member = &scheduler->members[worker];
    int doublings = member_has_suspect(member) ? member->leases.items[0].failures : 0;
    double limit = scheduler->lease_seconds * (1 << MIN(doublings, MAX_DOUBLINGS));
    return member->load > 0 && now - member->last_progress > limit;
}

double scheduler_rate(const Scheduler *scheduler, int worker) {
    return member_recent_rate(&scheduler->members[worker]);
}
