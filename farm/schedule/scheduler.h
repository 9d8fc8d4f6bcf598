// Decides who runs which tasks of which job. A state machine without I/O: events and a time in
// seconds go in, and assignments come out. Workers are small numbers chosen by the caller; a host
// that reconnects keeps its number.
#pragma once

#include "farm/schedule/member.h"

typedef struct Scheduler Scheduler;

// `lease_seconds` is how long a worker may hold tasks without progress.
Scheduler *scheduler_new(double lease_seconds);
void scheduler_free(Scheduler *scheduler);

// The schedule is borrowed between the two calls.
void scheduler_add(Scheduler *scheduler, Schedule *job);
void scheduler_remove(Scheduler *scheduler, Schedule *job, double now);

// The jobs in the order in which they are served; NULL after the last.
Schedule *scheduler_job(const Scheduler *scheduler, size_t place);

void scheduler_join(Scheduler *scheduler, int worker, int threads);

// Takes back the worker's tasks, if it had joined. With `failed` they come under suspicion.
void scheduler_leave(Scheduler *scheduler, int worker, bool failed);

// The number of a worker that has left is free for another.
void scheduler_forget(Scheduler *scheduler, int worker);

// Takes back the worker's tasks of a job, of which it gets no more until it joins again.
void scheduler_decline(Scheduler *scheduler, Schedule *job, int worker);

// The worker's tasks have advanced, which renews its leases.
void scheduler_progress(Scheduler *scheduler, int worker, double now);

// A valid result came. Returns whether it is the first for that task.
bool scheduler_result(Scheduler *scheduler, Schedule *job, int worker, uint32_t index, double now);

// An attempt has failed, and the worker is still there. Returns whether the task may have another.
bool scheduler_fail_task(Scheduler *scheduler, Schedule *job, int worker, uint32_t index,
                         double now);

// Leases the worker more tasks, if it should have any. Ask the workers in turn until all say no.
bool scheduler_next(Scheduler *scheduler, int worker, double now, Assignment *assignment);

// Leases the worker a finished task for an audit, unless it is unfit for that.
bool scheduler_repeat(Scheduler *scheduler, Schedule *job, int worker, uint32_t index, double now);

// Whether it has tasks of the job in hand that still lack a result.
bool scheduler_awaits(const Scheduler *scheduler, const Schedule *job, int worker);

// Whether the worker's leases have run out, so that it should be dropped.
bool scheduler_expired(const Scheduler *scheduler, int worker, double now);

double scheduler_rate(const Scheduler *scheduler, int worker); // tasks a second; 0 if not yet known

// How long a task that is leased now may take before its worker is overdue.
double scheduler_overdue_seconds(const Scheduler *scheduler, Schedule *job, int worker);

// Whether a worker that has joined keeps failing, although tasks can be finished. It then only
// repeats finished ones, and is cleared by its next result.
bool scheduler_is_broken(const Scheduler *scheduler, int worker);

// Whether a worker keeps failing and has never finished a task. Left to go on alone while others
// are away, it would use up a task's attempts.
bool scheduler_is_hopeless(const Scheduler *scheduler, int worker);
