#include "farm/schedule/scheduler.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/suite.h"

enum { RING = 1024, MAX_JOBS = 400, NO_GAME = -1 };

static const double TICK = 0.025; // also the delay each way, so a round trip is 50 ms

// A simulated worker with one thread.
typedef struct {
    double speed;    // games a second
    double fails_at; // it then hangs, or crashes and stays away
    bool hangs;
    double breaks_at, mended_at; // in between, every game crashes it
    double joins_at;

    bool present;
    struct Task {
        size_t job;
        uint32_t index;
    } ring[RING];
    size_t reported, played, arrived, assigned; // places in the ring
    double credit;                              // of the game under way
} Host;

// Its jobs are equal, and are ended as soon as they are done.
typedef struct {
    Scheduler *scheduler;
    Schedule *jobs[MAX_JOBS];
    size_t job_count, added, ended, window; // how many are in the scheduler at once
    uint32_t games;                         // of each job
    int64_t poison;                         // the game that crashes any host
    uint8_t *recorded;
    double now, capacity; // the games that working hosts could have played so far
    int duplicates, crashes;
} World;

static World world_of_jobs(size_t jobs, size_t window, uint32_t games, int64_t poison) {
    return (World){.scheduler = scheduler_new(3),
                   .job_count = jobs,
                   .window = window,
                   .games = games,
                   .poison = poison,
                   .recorded = memory_new(jobs * games, 1)};
}

static World world_new(uint32_t games, int64_t poison) {
    return world_of_jobs(1, 1, games, poison);
}

static void world_free(World *world) {
    scheduler_free(world->scheduler);
    for (size_t i = 0; i < world->added; i++)
        schedule_free(world->jobs[i]);
    free(world->recorded);
}

static void world_advance_jobs(World *world) {
    for (size_t i = 0; i < world->added; i++) {
        if (world->jobs[i] && schedule_is_complete(world->jobs[i])) {
            scheduler_remove(world->scheduler, world->jobs[i], world->now);
            schedule_free(world->jobs[i]);
            world->jobs[i] = NULL;
            world->ended++;
        }
    }
    for (; world->added < MIN(world->job_count, world->ended + world->window); world->added++) {
        Schedule **job = &world->jobs[world->added];
        *job = schedule_new(&(JobShape){world->games, 0, 1, .is_pure = true}, (void *)job);
        scheduler_add(world->scheduler, *job);
    }
}

static void host_crash(World *world, Host *host, int number) {
    scheduler_leave(world->scheduler, number, true);
    world->crashes++;
    host->present = false;
    host->joins_at = world->now < host->fails_at ? world->now + 0.1 : INFINITY;
    host->reported = host->played = host->arrived = host->assigned;
}

static void host_report(World *world, Host *host, int number) {
    for (; host->reported < host->played; host->reported++) {
        struct Task task = host->ring[host->reported % RING];
        Schedule *job = world->jobs[task.job];
        if (!job)
            continue;
        if (scheduler_result(world->scheduler, job, number, task.index, world->now))
            world->recorded[task.job * world->games + task.index]++;
        else
            world->duplicates++;
    }
}

// Returns whether it survives.
static bool host_play(World *world, Host *host) {
    if (world->now >= host->fails_at) {
        while (host->played < host->assigned && !world->jobs[host->ring[host->played % RING].job])
            host->reported = ++host->played; // it still obeys a cancel
        return host->hangs;
    }
    if (world->now >= host->breaks_at && world->now < host->mended_at)
        return host->played == host->arrived;
    world->capacity += host->speed * TICK;
    host->credit = host->played < host->arrived ? host->credit + host->speed * TICK : 0;
    while (host->credit >= 1 && host->played < host->arrived) {
        struct Task task = host->ring[host->played++ % RING];
        if (task.index == world->poison)
            return false;
        host->credit -= world->jobs[task.job] != NULL;
    }
    return true;
}

static void host_tick(World *world, Host *host, int number) {
    if (!host->present && world->now >= host->joins_at) {
        scheduler_join(world->scheduler, number, 1);
        host->present = true;
    }
    if (!host->present)
        return;
    host_report(world, host, number);
    if (!host_play(world, host) || scheduler_expired(world->scheduler, number, world->now)) {
        host_crash(world, host, number);
        return;
    }
    host->arrived = host->assigned;
}

static bool host_ask(World *world, Host *host, int number) {
    Assignment next;
    if (!host->present || !scheduler_next(world->scheduler, number, world->now, &next))
        return false;
    size_t job = (size_t)((Schedule **)next.job->owner - world->jobs);
    for (uint32_t i = 0; i < next.count; i++)
        host->ring[host->assigned++ % RING] = (struct Task){job, next.first + i};
    if (host->assigned - host->reported > RING)
        ck_abort_msg("worker %d holds too many games", number);
    return true;
}

// Returns the game that failed a job, or NO_GAME after checking that each was recorded once.
static int64_t world_run(World *world, Host *hosts, int count) {
    while (world->ended < world->job_count) {
        ck_assert_double_lt(world->now, 100);
        for (int i = 0; i < count; i++)
            host_tick(world, &hosts[i], i);
        world_advance_jobs(world);
        for (bool more = true; more;) {
            more = false;
            for (int i = 0; i < count; i++)
                more |= host_ask(world, &hosts[i], i);
        }
        world->now += TICK;
        uint32_t culprit;
        for (size_t i = 0; i < world->added; i++)
            if (world->jobs[i] && schedule_culprit(world->jobs[i], &culprit))
                return culprit;
    }
    for (size_t i = 0; i < world->job_count * world->games; i++)
        if (world->recorded[i] != 1)
            ck_abort_msg("game %zu was recorded %d times", i, world->recorded[i]);
    return NO_GAME;
}

static Host *hosts_new(int count, double speed) {
    Host *hosts = memory_new((size_t)count, sizeof *hosts);
    for (int i = 0; i < count; i++)
        hosts[i] = (Host){.speed = speed, .fails_at = INFINITY};
    return hosts;
}

// Busy counts only games that were recorded, from the first moment to the last.
START_TEST(a_thousand_unequal_and_failing_workers_stay_busy) {
    enum { COUNT = 1000 };
    Host *hosts = hosts_new(COUNT, 0);
    Random random = random_stream(1, 0, 0);
    for (int i = 0; i < COUNT; i++) {
        hosts[i].speed = 5 * pow(40, random_unit(&random));
        hosts[i].fails_at = i % 20 == 0 ? 20 * random_unit(&random) : INFINITY;
        hosts[i].hangs = i % 40 == 0;
    }
    World world = world_new(1000000, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, COUNT), NO_GAME);
    ck_assert_int_ge(world.crashes, 40);
    ck_assert_double_ge(world.games / world.capacity, 0.95);
    ck_assert_int_lt(world.duplicates, 5000);
    world_free(&world);
    free(hosts);
}
END_TEST

START_TEST(leases_hide_the_round_trip) {
    Host *hosts = hosts_new(1, 500);
    World world = world_new(5000, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, 1), NO_GAME);
    ck_assert_double_ge(world.games / world.capacity, 0.9);
    world_free(&world);
    free(hosts);
}
END_TEST

START_TEST(a_straggler_is_copied_before_its_lease_ends) {
    Host *hosts = hosts_new(2, 100);
    hosts[0].fails_at = 0.2;
    hosts[0].hangs = true;
    World world = world_new(100, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, 2), NO_GAME);
    ck_assert_int_eq(world.crashes, 0);
    world_free(&world);
    free(hosts);
}
END_TEST

static void assert_named_quickly(int host_count, uint32_t games, uint32_t culprit) {
    Host *hosts = hosts_new(host_count, 200);
    World world = world_new(games, culprit);
    ck_assert_int_eq(world_run(&world, hosts, host_count), culprit);
    ck_assert_int_le(world.crashes, 8);
    world_free(&world);
    free(hosts);
}

START_TEST(the_game_that_crashes_every_worker_is_named) {
    assert_named_quickly(1 + _i * _i, 20000, 777);
}
END_TEST

START_TEST(bad_hosts_do_not_use_up_attempts) {
    Host *hosts = hosts_new(1 + _i, 100);
    hosts[0].joins_at = 1;
    for (int i = 1; i <= _i; i++)
        hosts[i].mended_at = INFINITY;
    World world = world_new(500, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, 1 + _i), NO_GAME);
    ck_assert_int_ge(world.crashes, 10);
    world_free(&world);
    free(hosts);
}
END_TEST

// They break at every point of the job, its last game included, and no other host is there.
START_TEST(hosts_that_break_after_playing_do_not_use_up_attempts) {
    enum { GAMES = 30 };
    int count = _i;
    for (int played = 1; played < GAMES; played++) {
        Host *hosts = hosts_new(count, 1 / TICK);
        for (int i = 0; i < count; i++) {
            hosts[i].breaks_at = (played + 1.5) * TICK;
            hosts[i].mended_at = 10;
        }
        World world = world_new((uint32_t)(GAMES * count), NO_GAME);
        ck_assert_int_eq(world_run(&world, hosts, count), NO_GAME);
        ck_assert_int_ge(world.crashes, 40);
        world_free(&world);
        free(hosts);
    }
}
END_TEST

START_TEST(a_last_game_that_crashes_every_worker_is_named_as_quickly) {
    assert_named_quickly(_i, 100, 99);
}
END_TEST

START_TEST(short_jobs_fill_each_others_tails) {
    enum { COUNT = 16, JOBS = 45, GAMES = 20 };
    double busy[2];
    for (int overlap = 0; overlap < 2; overlap++) {
        Host *hosts = hosts_new(COUNT, 0);
        for (int i = 0; i < COUNT; i++)
            hosts[i].speed = 8 + i % 5;
        World world = world_of_jobs(JOBS, overlap ? JOBS : 1, GAMES, NO_GAME);
        ck_assert_int_eq(world_run(&world, hosts, COUNT), NO_GAME);
        busy[overlap] = JOBS * GAMES / world.capacity;
        world_free(&world);
        free(hosts);
    }
    ck_assert_double_le(busy[0], 0.6);
    ck_assert_double_ge(busy[1], 0.93);
}
END_TEST

START_TEST(the_game_that_crashes_every_worker_is_named_among_many_jobs) {
    Host *hosts = hosts_new(_i, 50);
    World world = world_of_jobs(10, 10, 20, 7);
    ck_assert_int_eq(world_run(&world, hosts, _i), 7);
    world_free(&world);
    free(hosts);
}
END_TEST

static Schedule *add_job(Scheduler *scheduler, uint32_t tasks, int priority, int at_once) {
    Schedule *job = schedule_new(&(JobShape){tasks, priority, at_once, .is_pure = false}, NULL);
    scheduler_add(scheduler, job);
    return job;
}

START_TEST(a_workers_speed_sets_its_share_of_the_next_job) {
    Host *hosts = hosts_new(2, 20);
    hosts[1].speed = 180;
    World world = world_of_jobs(20, 1, 200, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, 2), NO_GAME);
    Schedule *job = add_job(world.scheduler, 40, 0, 64);
    Assignment slow, fast;
    ck_assert(scheduler_next(world.scheduler, 0, world.now, &slow));
    ck_assert(scheduler_next(world.scheduler, 1, world.now, &fast));
    ck_assert(slow.count <= 6 && slow.count + fast.count == 40);
    world_free(&world);
    schedule_free(job);
    free(hosts);
}
END_TEST

// Each job is over long before a lease would be.
START_TEST(a_worker_that_hangs_or_crashes_is_known_in_later_jobs) {
    Host *hosts = hosts_new(2, 100);
    hosts[0] = _i ? (Host){.speed = 100, .hangs = true}
                  : (Host){.speed = 100, .fails_at = INFINITY, .mended_at = INFINITY};
    World world = world_of_jobs(40, 1, 10, NO_GAME);
    ck_assert_int_eq(world_run(&world, hosts, 2), NO_GAME);
    ck_assert(_i ? world.crashes == 1 : scheduler_is_hopeless(world.scheduler, 0));
    world_free(&world);
    free(hosts);
}
END_TEST

START_TEST(jobs_are_served_by_priority_and_then_in_order) {
    Scheduler *scheduler = scheduler_new(10);
    Schedule *first = add_job(scheduler, 3, 0, 1), *second = add_job(scheduler, 3, 0, 1);
    Schedule *urgent = add_job(scheduler, 3, 1, 1), *order[] = {urgent, first, second};
    scheduler_join(scheduler, 0, 1);
    Assignment held[9] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        for (Assignment next; scheduler_next(scheduler, 0, (double)i, &next);)
            for (uint32_t k = 0; k < next.count; k++)
                held[count++] = (Assignment){next.job, next.first + k, 1};
        ck_assert(held[i].job == order[i / 3] && count <= i + 3);
        ck_assert(scheduler_result(scheduler, held[i].job, 0, held[i].first, (double)i + 1));
    }
    scheduler_free(scheduler);
    for (int i = 0; i < 3; i++)
        schedule_free(order[i]);
}
END_TEST

// With no finished task it could not clear itself, and the job would wait for ever.
START_TEST(a_failing_worker_is_not_kept_waiting_for_one_that_has_declined) {
    Scheduler *scheduler = scheduler_new(3);
    Schedule *job = schedule_new(&(JobShape){100, 0, 1, .is_pure = true}, NULL);
    scheduler_add(scheduler, job);
    scheduler_join(scheduler, 0, 1);
    scheduler_decline(scheduler, job, 0);
    for (int failures = 0; failures < 5; failures++) {
        scheduler_join(scheduler, 1, 1);
        ck_assert(scheduler_next(scheduler, 1, 0, &(Assignment){0}));
        scheduler_leave(scheduler, 1, true);
    }
    scheduler_free(scheduler);
    schedule_free(job);
}
END_TEST

START_TEST(progress_renews_a_lease) {
    Scheduler *scheduler = scheduler_new(10);
    Schedule *job = add_job(scheduler, 1, 0, 1);
    scheduler_join(scheduler, 0, 1);
    ck_assert(!scheduler_expired(scheduler, 0, 50));
    ck_assert(scheduler_next(scheduler, 0, 50, &(Assignment){0}));
    scheduler_progress(scheduler, 0, 59);
    ck_assert(!scheduler_expired(scheduler, 0, 68));
    ck_assert(scheduler_expired(scheduler, 0, 70));
    scheduler_free(scheduler);
    schedule_free(job);
}
END_TEST

START_TEST(stored_games_are_skipped_and_the_rest_spread) {
    Scheduler *scheduler = scheduler_new(10);
    Schedule *job = add_job(scheduler, 200, 0, 8);
    for (uint32_t i = 0; i < 200; i++)
        schedule_set_done(job, i, i != 63 && i != 64);
    scheduler_join(scheduler, 0, 1);
    scheduler_join(scheduler, 1, 1);
    for (int worker = 0; worker < 2; worker++) {
        Assignment next;
        ck_assert(scheduler_next(scheduler, worker, 0, &next));
        ck_assert(next.first == 63U + (uint32_t)worker && next.count == 1);
        ck_assert(!scheduler_next(scheduler, worker, 0, &next));
    }
    scheduler_free(scheduler);
    schedule_free(job);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_thousand_unequal_and_failing_workers_stay_busy);
    tcase_add_test(tests, leases_hide_the_round_trip);
    tcase_add_test(tests, a_straggler_is_copied_before_its_lease_ends);
    tcase_add_loop_test(tests, the_game_that_crashes_every_worker_is_named, 0, 4);
    tcase_add_loop_test(tests, bad_hosts_do_not_use_up_attempts, 1, 5);
    tcase_add_loop_test(tests, hosts_that_break_after_playing_do_not_use_up_attempts, 1, 5);
    tcase_add_loop_test(tests, a_last_game_that_crashes_every_worker_is_named_as_quickly, 1, 5);
    tcase_add_test(tests, short_jobs_fill_each_others_tails);
    tcase_add_loop_test(tests, the_game_that_crashes_every_worker_is_named_among_many_jobs, 1, 4);
    tcase_add_test(tests, a_workers_speed_sets_its_share_of_the_next_job);
    tcase_add_loop_test(tests, a_worker_that_hangs_or_crashes_is_known_in_later_jobs, 0, 2);
    tcase_add_test(tests, jobs_are_served_by_priority_and_then_in_order);
    tcase_add_test(tests, a_failing_worker_is_not_kept_waiting_for_one_that_has_declined);
    tcase_add_test(tests, progress_renews_a_lease);
    tcase_add_test(tests, stored_games_are_skipped_and_the_rest_spread);
}
