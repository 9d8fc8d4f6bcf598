#include "farm/manager/scheduler.h"

#include <string.h>

#include "base/memory.h"

enum {
    SUSPECT_FAILURES = 2, // after this many a game is played alone
    MAX_STRIKES = 3,      // failures alone that cannot be put down to the host
    MAX_FAILURES = 16,    // of any kind
    MAX_COPIES = 2,       // of a straggler
    MAX_DOUBLINGS = 6,    // of the lease of a game that has failed
    MAX_LOAD_PER_THREAD = 2048,
};

static const double DEPTH_SECONDS = 0.25; // of work queued at a worker, to hide round trips
static const double RATE_SECONDS = 2;     // over which a worker's speed is averaged
static const double LATE_SECONDS = 0.1;   // the least that copying a straggler must save

// Bit k of a mask stands for game first + k.
typedef struct {
    uint32_t first;
    uint64_t pending, copied;
    int failures, strikes, copies;
    int failed_on; // the worker of the latest failure
} Lease;

typedef struct {
    Lease *items;
    size_t count, capacity;
} Leases;

typedef struct {
    int threads; // 0 while it is away
    Leases leases;
    uint32_t load;  // pending games
    bool proven;    // it has finished a game of this job
    int mishaps;    // failures with games in hand since it last finished one
    bool draining;  // it gets nothing until it is free to play a suspect
    bool exhausted; // none of its games can be copied
    double last_progress, last_result, next_search;
    double recent_games, recent_seconds; // both decay
} Member;

struct Scheduler {
    SchedulerSetup setup;
    uint64_t *done; // a bit for each game
    uint32_t done_count;
    uint32_t latest_done;     // the game for trials, unless it has been revoked
    uint32_t fresh;           // games from here on have not been leased
    Leases retries, suspects; // stacks; a suspect is a single game
    Member *members;
    size_t member_count, member_capacity;
    uint64_t threads; // of all present workers
    size_t present, draining;
    bool has_culprit;
    uint32_t culprit;
};

static void leases_push(Leases *leases, Lease lease) {
    leases->items =
        memory_reserve(leases->items, &leases->capacity, leases->count + 1, sizeof lease);
    leases->items[leases->count++] = lease;
}

static uint64_t low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

// Those of `games`, a mask from `first` on, that are not done.
static uint64_t not_done(const Scheduler *scheduler, uint32_t first, uint64_t games) {
    const uint64_t *words = &scheduler->done[first / 64];
    uint32_t shift = first % 64;
    return games & ~(words[0] >> shift | (shift ? words[1] << (64 - shift) : 0));
}

// The first run of consecutive games in a mask that is not empty, cut to `most`.
static uint64_t first_run(uint64_t games, uint32_t most) {
    uint64_t run = games & ~(games + (games & -games));
    return run & low_bits(most) << __builtin_ctzll(games);
}

Scheduler *scheduler_new(const SchedulerSetup *setup) {
    Scheduler *scheduler = memory_new(1, sizeof *scheduler);
    scheduler->setup = *setup;
    scheduler->done = memory_new(setup->games / 64 + 2, sizeof(uint64_t));
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->member_count; i++)
        free(scheduler->members[i].leases.items);
    free(scheduler->members);
    free(scheduler->retries.items);
    free(scheduler->suspects.items);
    free(scheduler->done);
    free(scheduler);
}

void scheduler_set_done(Scheduler *scheduler, uint32_t index, bool done) {
    if (done == !not_done(scheduler, index, 1))
        return;
    scheduler->done[index / 64] ^= (uint64_t)1 << index % 64;
    if (done) {
        scheduler->done_count++;
        scheduler->latest_done = index;
    } else {
        scheduler->done_count--;
        scheduler->fresh = MIN(scheduler->fresh, index);
    }
}

void scheduler_join(Scheduler *scheduler, int worker, int threads) {
    scheduler->members = memory_reserve(scheduler->members, &scheduler->member_capacity,
                                        (size_t)worker + 1, sizeof(Member));
    while (scheduler->member_count <= (size_t)worker)
        scheduler->members[scheduler->member_count++] = (Member){0};
    scheduler_leave(scheduler, worker, false);
    scheduler->members[worker].threads = threads;
    scheduler->threads += (uint64_t)threads;
    scheduler->present++;
}

// A host that has finished nothing may itself be the cause, so its failures are no strikes.
static void blame(Scheduler *scheduler, Lease *lease, int worker) {
    lease->strikes += lease->failures >= SUSPECT_FAILURES && scheduler->members[worker].proven;
    lease->failures++;
    lease->failed_on = worker;
    if (lease->strikes >= MAX_STRIKES || lease->failures >= MAX_FAILURES) {
        scheduler->has_culprit = true;
        scheduler->culprit = lease->first + (uint32_t)__builtin_ctzll(lease->pending);
    }
}

static void requeue(Scheduler *scheduler, Lease lease) {
    if (lease.failures < SUSPECT_FAILURES) {
        leases_push(&scheduler->retries, lease);
        return;
    }
    for (uint64_t games = lease.pending; games; games &= games - 1) {
        lease.pending = games & -games;
        leases_push(&scheduler->suspects, lease);
    }
}

static void set_draining(Scheduler *scheduler, Member *member, bool draining) {
    scheduler->draining += (size_t)draining - (size_t)member->draining;
    member->draining = draining;
}

void scheduler_leave(Scheduler *scheduler, int worker, bool failed) {
    if ((size_t)worker >= scheduler->member_count || scheduler->members[worker].threads == 0)
        return;
    Member *member = &scheduler->members[worker];
    int mishaps = member->mishaps + (failed && member->load > 0);
    while (member->leases.count > 0) {
        Lease lease = member->leases.items[--member->leases.count];
        lease.pending = not_done(scheduler, lease.first, lease.pending);
        if (!lease.pending)
            continue;
        if (failed)
            blame(scheduler, &lease, worker);
        requeue(scheduler, lease);
    }
    set_draining(scheduler, member, false);
    scheduler->threads -= (uint64_t)member->threads;
    scheduler->present--;
    *member = (Member){.leases = member->leases, .proven = member->proven, .mishaps = mishaps};
}

void scheduler_progress(Scheduler *scheduler, int worker, double now) {
    scheduler->members[worker].last_progress = now;
}

static bool member_release(Member *member, uint32_t index) {
    Leases *leases = &member->leases;
    for (size_t i = 0; i < leases->count; i++) {
        Lease *lease = &leases->items[i];
        uint32_t place = index - lease->first;
        if (place >= MAX_LEASE_GAMES || !(lease->pending >> place & 1))
            continue;
        lease->pending ^= (uint64_t)1 << place;
        if (!lease->pending)
            memmove(lease, lease + 1, (--leases->count - i) * sizeof *lease);
        member->load--;
        return true;
    }
    return false;
}

bool scheduler_result(Scheduler *scheduler, int worker, uint32_t index, double now) {
    Member *member = &scheduler->members[worker];
    if (member_release(member, index)) {
        double seconds = now - member->last_result, keep = RATE_SECONDS / (RATE_SECONDS + seconds);
        member->recent_games = member->recent_games * keep + 1;
        member->recent_seconds = member->recent_seconds * keep + seconds;
        member->last_result = member->last_progress = now;
        member->proven = true;
        member->mishaps = 0;
    }
    bool is_first = not_done(scheduler, index, 1);
    scheduler_set_done(scheduler, index, true);
    return is_first;
}

static double member_rate(const Member *member) {
    return member->recent_games / MAX(member->recent_seconds, 1e-4);
}

static bool member_has_suspect(const Member *member) {
    return member->leases.count > 0 && member->leases.items[0].failures >= SUSPECT_FAILURES;
}

// Moves the first run of `games`, which are some of `source`, to a new lease. Returns that run.
static uint64_t grant(Member *member, Lease source, uint64_t games, uint32_t most, double now,
                      Range *range) {
    source.pending = first_run(games, most);
    source.copied = 0;
    *range = (Range){source.first + (uint32_t)__builtin_ctzll(source.pending),
                     (uint32_t)__builtin_popcountll(source.pending)};
    if (member->load == 0)
        member->last_result = member->last_progress = now;
    member->load += range->count;
    member->exhausted = false;
    leases_push(&member->leases, source);
    return source.pending;
}

// The top of a stack, without the games that have been finished since; NULL if there are no others.
static Lease *stack_top(const Scheduler *scheduler, Leases *stack) {
    for (; stack->count > 0; stack->count--) {
        Lease *top = &stack->items[stack->count - 1];
        top->pending = not_done(scheduler, top->first, top->pending);
        if (top->pending)
            return top;
    }
    return NULL;
}

// A host may break after it has played. So one that has failed must replay a finished game, its
// trial, before it may count against a suspect.
static bool needs_trial(const Scheduler *scheduler, const Member *member) {
    return member->mishaps > 0 && !not_done(scheduler, scheduler->latest_done, 1);
}

bool scheduler_is_broken(const Scheduler *scheduler, int worker) {
    const Member *member = &scheduler->members[worker];
    return needs_trial(scheduler, member) && member->mishaps > SUSPECT_FAILURES;
}

// A suspect goes to another host than last time, and to one that is known to work, if possible.
static int witness_rank(const Scheduler *scheduler, const Lease *suspect, size_t worker) {
    const Member *member = &scheduler->members[worker];
    if (member->threads == 0)
        return -2;
    if (scheduler_is_broken(scheduler, (int)worker))
        return -1;
    return 2 * ((int)worker != suspect->failed_on) + member->proven;
}

static bool is_best_witness(const Scheduler *scheduler, const Lease *suspect, int worker) {
    int rank = witness_rank(scheduler, suspect, (size_t)worker);
    for (size_t other = 0; rank < 3 && other < scheduler->member_count; other++)
        if (witness_rank(scheduler, suspect, other) > rank)
            return false;
    return true;
}

// How many more games the worker should hold: enough to fill its threads twice, as far as that is
// its share of what is left, and DEPTH_SECONDS on top. Small top-ups are put off.
static uint32_t member_room(const Scheduler *scheduler, const Member *member) {
    uint64_t threads = (uint64_t)member->threads;
    uint64_t left = scheduler->setup.games - scheduler->done_count;
    uint64_t share = (left * threads + scheduler->threads - 1) / scheduler->threads;
    uint64_t base = MIN(2 * threads * (uint64_t)scheduler->setup.games_at_once, share);
    uint64_t wanted = MAX(base, threads) + (uint64_t)(member_rate(member) * DEPTH_SECONDS);
    wanted = MIN(wanted, threads * MAX_LOAD_PER_THREAD);
    return member->load + wanted / 8 < wanted ? (uint32_t)(wanted - member->load) : 0;
}

// The worker plays the suspect or its trial. Either is played alone, with a longer lease.
static void lease_alone(Scheduler *scheduler, Member *member, Lease *suspect, double now,
                        Range *range) {
    Lease trial = {.first = scheduler->latest_done, .pending = 1, .failures = suspect->failures};
    Lease *lease = needs_trial(scheduler, member) ? &trial : suspect;
    lease->pending ^= grant(member, *lease, lease->pending, 1, now, range);
}

static bool lease_retry(Scheduler *scheduler, int worker, uint32_t room, double now, Range *range) {
    Lease *retry = stack_top(scheduler, &scheduler->retries);
    if (!retry || (retry->failures > 0 && retry->failed_on == worker && scheduler->present > 1))
        return false;
    retry->pending ^= grant(&scheduler->members[worker], *retry, retry->pending, room, now, range);
    return true;
}

static bool lease_fresh(Scheduler *scheduler, Member *member, uint32_t room, double now,
                        Range *range) {
    while (scheduler->fresh < scheduler->setup.games) {
        uint32_t first = scheduler->fresh;
        uint32_t count = MIN(scheduler->setup.games - first, (uint32_t)MAX_LEASE_GAMES);
        uint64_t games = not_done(scheduler, first, low_bits(count));
        if (games) {
            grant(member, (Lease){.first = first}, games, room, now, range);
            scheduler->fresh = range->first + range->count;
            return true;
        }
        scheduler->fresh += count;
    }
    return false;
}

// The worker that looks furthest from finishing, if that is more than `seconds` away.
static Member *find_straggler(Scheduler *scheduler, const Member *helper, double seconds,
                              double now) {
    Member *straggler = NULL;
    for (size_t i = 0; i < scheduler->member_count; i++) {
        Member *member = &scheduler->members[i];
        if (member == helper || member->load == 0 || member->exhausted)
            continue;
        double backlog = member->recent_games > 0 ? member->load / member_rate(member) : 0;
        double wait = MAX(backlog, now - member->last_result);
        if (wait > seconds) {
            seconds = wait;
            straggler = member;
        }
    }
    return straggler;
}

// A worker with idle threads copies the games that a straggler would come to last.
static bool lease_copy(Scheduler *scheduler, Member *helper, double now, Range *range) {
    if (helper->load >= (uint32_t)helper->threads || now < helper->next_search)
        return false;
    uint32_t room = (uint32_t)(helper->threads * scheduler->setup.games_at_once);
    double seconds = LATE_SECONDS + (helper->recent_games > 0 ? room / member_rate(helper) : 0);
    Member *straggler;
    while ((straggler = find_straggler(scheduler, helper, seconds, now))) {
        for (size_t i = straggler->leases.count; i-- > 0;) {
            Lease *lease = &straggler->leases.items[i], copy = *lease;
            uint64_t games = not_done(scheduler, lease->first, lease->pending & ~lease->copied);
            if (games && ++copy.copies <= MAX_COPIES && copy.failures < SUSPECT_FAILURES) {
                lease->copied |= grant(helper, copy, games, room, now, range);
                return true;
            }
        }
        straggler->exhausted = true;
    }
    helper->next_search = now + LATE_SECONDS / 4;
    return false;
}

bool scheduler_next(Scheduler *scheduler, int worker, double now, Range *range) {
    Member *member = &scheduler->members[worker];
    set_draining(scheduler, member, false);
    if (member_has_suspect(member))
        return false;
    Lease *suspect = stack_top(scheduler, &scheduler->suspects);
    if (suspect && is_best_witness(scheduler, suspect, worker)) {
        if (member->load == 0) {
            lease_alone(scheduler, member, suspect, now, range);
            return true;
        }
        set_draining(scheduler, member, scheduler->draining < scheduler->suspects.count);
    }
    uint32_t room = member->draining ? 0 : member_room(scheduler, member);
    return room > 0 &&
           (lease_retry(scheduler, worker, room, now, range) ||
            lease_fresh(scheduler, member, room, now, range) ||
            (scheduler->setup.may_duplicate && lease_copy(scheduler, member, now, range)));
}

// A suspect gets longer each time, in case it is only slow to show progress.
bool scheduler_expired(const Scheduler *scheduler, int worker, double now) {
    const Member *member = &scheduler->members[worker];
    int doublings = member_has_suspect(member) ? member->leases.items[0].failures : 0;
    double limit = scheduler->setup.lease_seconds * (1 << MIN(doublings, MAX_DOUBLINGS));
    return member->load > 0 && now - member->last_progress > limit;
}

bool scheduler_culprit(const Scheduler *scheduler, uint32_t *index) {
    *index = scheduler->culprit;
    return scheduler->has_culprit && not_done(scheduler, scheduler->culprit, 1);
}

bool scheduler_is_hopeless(const Scheduler *scheduler, int worker) {
    if ((size_t)worker >= scheduler->member_count)
        return false;
    const Member *member = &scheduler->members[worker];
    return !member->proven && member->mishaps >= MAX_FAILURES / 2;
}

uint32_t scheduler_done(const Scheduler *scheduler) {
    return scheduler->done_count;
}

uint32_t scheduler_first_missing(const Scheduler *scheduler, uint32_t from) {
    while (from < scheduler->setup.games && !not_done(scheduler, from, 1))
        from++;
    return from;
}

double scheduler_rate(const Scheduler *scheduler, int worker) {
    return member_rate(&scheduler->members[worker]);
}
