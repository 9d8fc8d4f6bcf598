#include "farm/schedule/scheduler.h"

#include "base/memory.h"
#include "tests/support/suite.h"

enum { MOST_WORKERS = 16, GAMES = 1000000, AT_ONCE = 8 };

// A job of long tasks above a job of games, and what each worker holds of them.
typedef struct {
    Scheduler *scheduler;
    Schedule *job, *games;
    int workers;
    uint32_t tasks[MOST_WORKERS], last[MOST_WORKERS]; // how many it has had, and the latest
    Assignment played[MOST_WORKERS];                  // its latest games
} World;

static World world_new(int workers, int threads) {
    World world = {scheduler_new(60), .workers = workers};
    world.games = schedule_new(&(JobShape){GAMES, 0, AT_ONCE, .is_pure = true}, NULL);
    scheduler_add(world.scheduler, world.games);
    for (int i = 0; i < workers; i++)
        scheduler_join(world.scheduler, i, threads);
    return world;
}

// Returns how many long tasks went out.
static uint32_t world_deal(World *world, double now) {
    uint32_t count = 0;
    for (bool more = true; more;) {
        more = false;
        Assignment next;
        for (int i = 0; i < world->workers; i++) {
            if (!scheduler_next(world->scheduler, i, now, &next))
                continue;
            more = true;
            if (next.job == world->games) {
                world->played[i] = next;
            } else {
                count += next.count;
                world->tasks[i] += next.count;
                world->last[i] = next.first;
            }
        }
    }
    return count;
}

static uint32_t world_submit(World *world, uint32_t tasks, double now) {
    world->job = schedule_new(&(JobShape){tasks, 1, 1, true, true}, NULL);
    scheduler_add(world->scheduler, world->job);
    return world_deal(world, now);
}

static void world_finish(World *world, int worker, double now) {
    ck_assert(scheduler_result(world->scheduler, world->job, worker, world->last[worker], now));
}

// The worker plays its latest games at this rate, and is given more. Returns the time after them.
static double world_play(World *world, int worker, double rate, double now) {
    Assignment games = world->played[worker];
    for (uint32_t i = 0; i < games.count; i++) {
        now += 1 / rate;
        scheduler_result(world->scheduler, world->games, worker, games.first + i, now);
    }
    world_deal(world, now);
    return now;
}

static void world_free(World *world) {
    scheduler_free(world->scheduler);
    schedule_free(world->job);
    schedule_free(world->games);
}

START_TEST(long_tasks_are_spread_evenly_and_leave_the_queue_of_games_full) {
    int workers = _i ? 4 : 16, threads = _i ? 16 : 1;
    World world = world_new(workers, threads);
    ck_assert_uint_eq(world_submit(&world, 16, 0), 16);
    for (int i = 0; i < workers; i++) {
        ck_assert_uint_eq(world.tasks[i], 16 / workers);
        ck_assert_uint_gt(schedule_part(world.games, i)->load, threads * AT_ONCE * 7 / 4);
    }
    world_free(&world);
}
END_TEST

START_TEST(a_worker_holds_no_more_than_its_threads_and_its_memory_allow) {
    World world = world_new(2, 3);
    world.job = schedule_new(&(JobShape){100, 1, 1, true, true}, NULL);
    schedule_part(world.job, 1)->most = 2;
    scheduler_add(world.scheduler, world.job);
    world_deal(&world, 0);
    ck_assert(world.tasks[0] == 3 && world.tasks[1] == 2);
    world_finish(&world, 1, 1);
    ck_assert_uint_eq(world_deal(&world, 1), 1);
    world_free(&world);
}
END_TEST

START_TEST(a_task_is_copied_once_it_is_late_and_no_sooner) {
    World world = world_new(4, 1);
    world_submit(&world, 4, 0);
    for (int i = 0; i < 3; i++)
        world_finish(&world, i, 10);
    ck_assert_uint_eq(world_deal(&world, 10) + world_deal(&world, 19), 0);
    ck_assert_uint_eq(world_deal(&world, 21), 1);
    ck_assert_uint_eq(world.last[0], world.last[3]);
    ck_assert_uint_eq(world_deal(&world, 40), 0);
    ck_assert_uint_eq(world_deal(&world, 42), 1);
    world_free(&world);
}
END_TEST

START_TEST(a_slow_worker_gets_no_task_that_a_fast_one_has_room_for) {
    World world = world_new(2, 1);
    world_deal(&world, 0);
    for (double slow = 0, fast = 0; slow < 10;) {
        if (slow < fast)
            slow = world_play(&world, 0, 20, slow);
        else
            fast = world_play(&world, 1, 200, fast);
    }
    ck_assert_uint_eq(world_submit(&world, 1, 11), 1);
    ck_assert_uint_eq(world.tasks[1], 1);
    world_free(&world);
}
END_TEST

START_TEST(a_long_task_does_not_slow_its_workers_rate_of_games) {
    World world = world_new(1, 1);
    world_deal(&world, 0);
    double now = world_play(&world, 0, 100, 0);
    world_submit(&world, 1, now);
    now = world_play(&world, 0, 10, now);
    world_finish(&world, 0, now + 5);
    world_play(&world, 0, 100, now + 5);
    ck_assert_double_eq_tol(scheduler_rate(world.scheduler, 0), 100, 1);
    world_free(&world);
}
END_TEST

START_TEST(a_reopened_task_goes_out_again_without_the_later_ones) {
    World world = world_new(3, 2);
    world_submit(&world, 3, 0);
    world_finish(&world, 0, 1);
    schedule_set_done(world.job, 0, false);
    ck_assert_uint_eq(world_deal(&world, 1), 1);
    world_free(&world);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, long_tasks_are_spread_evenly_and_leave_the_queue_of_games_full, 0,
                        2);
    tcase_add_test(tests, a_worker_holds_no_more_than_its_threads_and_its_memory_allow);
    tcase_add_test(tests, a_task_is_copied_once_it_is_late_and_no_sooner);
    tcase_add_test(tests, a_slow_worker_gets_no_task_that_a_fast_one_has_room_for);
    tcase_add_test(tests, a_long_task_does_not_slow_its_workers_rate_of_games);
    tcase_add_test(tests, a_reopened_task_goes_out_again_without_the_later_ones);
}
