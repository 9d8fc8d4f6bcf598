#include "farm/manager/scheduler.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/suite.h"

enum { RING = 1024, NO_GAME = -1 };

static const double TICK = 0.025; // also the delay each way, so a round trip is 50 ms

// A simulated worker with one thread.
typedef struct {
    double speed;    // games a second
    double fails_at; // it then hangs, or crashes and stays away
    bool hangs;
    double breaks_at, mended_at; // in between, every game crashes it
    double joins_at;

    bool present;
    uint32_t ring[RING];
    size_t reported, played, arrived, assigned; // places in the ring
    double credit;                              // of the game under way
} Host;

typedef struct {
    Scheduler *scheduler;
    uint32_t games;
    int64_t poison; // the game that crashes any host
    uint8_t *recorded;
    double now, capacity; // the games that working hosts could have played so far
    int duplicates, crashes;
} World;

static World world_new(uint32_t games, int64_t poison) {
    return (World){.scheduler = scheduler_new(&(SchedulerSetup){games, 1, true, 3}),
                   .games = games,
                   .poison = poison,
                   .recorded = memory_new(games, 1)};
}

static void world_free(World *world) {
    scheduler_free(world->scheduler);
    free(world->recorded);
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
        uint32_t index = host->ring[host->reported % RING];
        if (scheduler_result(world->scheduler, number, index, world->now))
            world->recorded[index]++;
        else
            world->duplicates++;
    }
}

// Returns whether it survives.
static bool host_play(World *world, Host *host) {
    if (world->now >= host->fails_at)
        return host->hangs;
    if (world->now >= host->breaks_at && world->now < host->mended_at)
        return host->played == host->arrived;
    world->capacity += host->speed * TICK;
    host->credit = host->played < host->arrived ? host->credit + host->speed * TICK : 0;
    while (host->credit >= 1 && host->played < host->arrived) {
        if (host->ring[host->played++ % RING] == world->poison)
            return false;
        host->credit--;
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
    Range range;
    while (scheduler_next(world->scheduler, number, world->now, &range))
        for (uint32_t i = 0; i < range.count; i++)
            host->ring[host->assigned++ % RING] = range.first + i;
    if (host->assigned - host->reported > RING)
        ck_abort_msg("worker %d holds too many games", number);
}

// Returns the game that failed the job, or NO_GAME after checking that each was recorded once.
static int64_t world_run(World *world, Host *hosts, int count) {
    while (scheduler_done(world->scheduler) < world->games) {
        ck_assert_double_lt(world->now, 100);
        for (int i = 0; i < count; i++)
            host_tick(world, &hosts[i], i);
        world->now += TICK;
        uint32_t culprit;
        if (scheduler_culprit(world->scheduler, &culprit))
            return culprit;
    }
    for (uint32_t i = 0; i < world->games; i++)
        if (world->recorded[i] != 1)
            ck_abort_msg("game %u was recorded %d times", i, world->recorded[i]);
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

START_TEST(progress_renews_a_lease) {
    Scheduler *scheduler = scheduler_new(&(SchedulerSetup){1, 1, false, 10});
    scheduler_join(scheduler, 0, 1);
    ck_assert(!scheduler_expired(scheduler, 0, 50));
    Range range;
    ck_assert(scheduler_next(scheduler, 0, 50, &range));
    scheduler_progress(scheduler, 0, 59);
    ck_assert(!scheduler_expired(scheduler, 0, 68));
    ck_assert(scheduler_expired(scheduler, 0, 70));
    scheduler_free(scheduler);
}
END_TEST

START_TEST(stored_games_are_skipped_and_the_rest_spread) {
    Scheduler *scheduler = scheduler_new(&(SchedulerSetup){200, 8, false, 10});
    for (uint32_t i = 0; i < 200; i++)
        scheduler_set_done(scheduler, i, i != 63 && i != 64);
    scheduler_join(scheduler, 0, 1);
    scheduler_join(scheduler, 1, 1);
    for (int worker = 0; worker < 2; worker++) {
        Range range;
        ck_assert(scheduler_next(scheduler, worker, 0, &range));
        ck_assert(range.first == 63U + (uint32_t)worker && range.count == 1);
        ck_assert(!scheduler_next(scheduler, worker, 0, &range));
    }
    scheduler_free(scheduler);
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
    tcase_add_test(tests, progress_renews_a_lease);
    tcase_add_test(tests, stored_games_are_skipped_and_the_rest_spread);
}
