// Decides who plays which games of one job. A state machine without I/O: events and a time in
// seconds go in, and ranges to assign come out. Workers are small numbers chosen by the caller; a
// host that reconnects keeps its number.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_LEASE_GAMES = 64 };

typedef struct Scheduler Scheduler;

typedef struct {
    uint32_t games;
    int games_at_once;    // that one thread plays
    bool may_duplicate;   // whether two workers may race for one game
    double lease_seconds; // how long a worker may hold games without progress
} SchedulerSetup;

typedef struct {
    uint32_t first, count;
} Range;

Scheduler *scheduler_new(const SchedulerSetup *setup);
void scheduler_free(Scheduler *scheduler);

// For games that are already stored, and for stored ones that turn out to be wrong.
void scheduler_set_done(Scheduler *scheduler, uint32_t index, bool done);

void scheduler_join(Scheduler *scheduler, int worker, int threads);

// Takes back the worker's games, if it had joined. With `failed` they come under suspicion.
void scheduler_leave(Scheduler *scheduler, int worker, bool failed);

// The worker's games have advanced, which renews its leases.
void scheduler_progress(Scheduler *scheduler, int worker, double now);

// A valid result came. Returns whether it is the first for that game.
bool scheduler_result(Scheduler *scheduler, int worker, uint32_t index, double now);

// Leases the worker more games, if it should have any. Ask until the answer is no.
bool scheduler_next(Scheduler *scheduler, int worker, double now, Range *range);

// Whether the worker's leases have run out, so that it should be dropped.
bool scheduler_expired(const Scheduler *scheduler, int worker, double now);

// Whether a game has used up its attempts, which fails the job.
bool scheduler_culprit(const Scheduler *scheduler, uint32_t *index);

uint32_t scheduler_done(const Scheduler *scheduler);
uint32_t scheduler_first_missing(const Scheduler *scheduler,
                                 uint32_t from);               // or the count of games
double scheduler_rate(const Scheduler *scheduler, int worker); // games a second; 0 if not yet known

// Whether a worker that has joined keeps failing, although the job's games can be finished. It is
// cleared by its next result.
bool scheduler_is_broken(const Scheduler *scheduler, int worker);

// Whether a worker keeps failing without finishing any game. Left to go on alone while others are
// away, it would use up a game's attempts.
bool scheduler_is_hopeless(const Scheduler *scheduler, int worker);
