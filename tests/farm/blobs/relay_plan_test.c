#include "farm/blobs/relay_plan.h"

#include "base/random.h"
#include "tests/support/suite.h"

enum { MAX_HOSTS = 1000, TIMEOUT = 10 };

// Each round, every transfer that can start does, and then ends.
typedef struct {
    RelayPlan *plan;
    Route started[MAX_HOSTS];
    int count;
    int direct, failed, arrived, rounds;
    bool cannot_serve[MAX_HOSTS], cannot_fetch[MAX_HOSTS];
} World;

static Hash file(int number) {
    return hash_of(&number, sizeof number);
}

static void note(void *context, Route route, double now) {
    (void)now;
    World *world = context;
    world->started[world->count++] = route;
    world->direct += route.source == FROM_MANAGER;
}

static int advance(World *world, double now) {
    world->count = 0;
    relay_plan_advance(world->plan, now, note, world);
    return world->count;
}

static World world_new(int hosts) {
    World world = {.plan = relay_plan_new(TIMEOUT)};
    for (int i = 0; i < hosts; i++)
        relay_plan_join(world.plan, i, "lan");
    return world;
}

static void want_everywhere(World *world, int hosts, Hash hash) {
    for (int i = 0; i < hosts; i++)
        relay_plan_want(world->plan, i, hash);
}

static void run(World *world) {
    while (advance(world, 0) > 0) {
        world->rounds++;
        int serving[MAX_HOSTS] = {0};
        for (const Route *s = world->started; s < world->started + world->count; s++) {
            bool relayed = s->source != FROM_MANAGER;
            ck_assert(!relayed || ++serving[s->source] <= RELAY_FAN_OUT);
            if (relayed && (world->cannot_serve[s->source] || world->cannot_fetch[s->receiver])) {
                relay_plan_fail(world->plan, s->receiver, true, 0);
                world->failed++;
            }
            relay_plan_have(world->plan, s->receiver, s->hash);
            world->arrived++;
        }
    }
}

START_TEST(one_upload_reaches_every_host_in_a_few_rounds) {
    int hosts = (int[]){1, 8, MAX_HOSTS}[_i];
    World world = world_new(hosts);
    want_everywhere(&world, hosts, file(1));
    run(&world);
    ck_assert_int_eq(world.direct, 1);
    ck_assert_int_eq(world.arrived, hosts);
    ck_assert_int_eq(world.rounds, ((int[]){1, 3, 8}[_i]));
    relay_plan_free(world.plan);
}
END_TEST

START_TEST(each_network_and_each_lone_host_gets_its_own_copy) {
    World world = world_new(0);
    const char *networks[] = {"a", "b", NULL, "a", "b", NULL, "a"};
    for (int i = 0; i < 7; i++)
        relay_plan_join(world.plan, i, networks[i]);
    want_everywhere(&world, 7, file(1));
    want_everywhere(&world, 7, file(2));
    run(&world);
    ck_assert_int_eq(world.direct, 8);
    ck_assert_int_eq(world.arrived, 14);
    relay_plan_free(world.plan);
}
END_TEST

START_TEST(a_file_is_sent_once_and_only_while_it_is_wanted) {
    World world = world_new(3);
    want_everywhere(&world, 3, file(1));
    ck_assert_int_eq(advance(&world, 0), 1);
    ck_assert(!relay_plan_is_waiting(world.plan, 0) && relay_plan_is_waiting(world.plan, 1));
    relay_plan_withdraw(world.plan, file(1));
    want_everywhere(&world, 2, file(1));
    relay_plan_have(world.plan, 0, file(1));
    ck_assert_int_eq(advance(&world, 0), 1);
    ck_assert(world.started[0].receiver == 1 && world.started[0].source == 0);
    relay_plan_free(world.plan);
}
END_TEST

START_TEST(nobody_waits_for_a_stalled_or_lost_host) {
    World world = world_new(4);
    want_everywhere(&world, 4, file(1));
    ck_assert_int_eq(advance(&world, 0), 1);
    relay_plan_moved(world.plan, 0, 5);
    ck_assert_int_eq(advance(&world, 4 + TIMEOUT), 0);
    ck_assert_int_eq(advance(&world, 6 + TIMEOUT), 1);
    relay_plan_leave(world.plan, 1);
    ck_assert_int_eq(advance(&world, 6 + TIMEOUT), 1);
    ck_assert_int_eq(world.started[0].receiver, 2);
    ck_assert_int_eq(world.direct, 3);
    relay_plan_free(world.plan);
}
END_TEST

// With some or all hosts broken, every file arrives, and in the end no relay transfer fails.
START_TEST(broken_hosts_are_given_up) {
    enum { HOSTS = 12, FILES = 100 };
    World world = world_new(HOSTS);
    Random random = random_stream((uint64_t)_i, 0, 0);
    for (int i = 0; i < HOSTS; i++) {
        world.cannot_serve[i] = _i == 0 || i == 0 || random_below(&random, 6) == 0;
        world.cannot_fetch[i] = random_below(&random, 6) == 0;
    }
    int failed_early = 0;
    for (int i = 0; i < FILES; i++) {
        want_everywhere(&world, HOSTS, file(i));
        run(&world);
        if (i < FILES / 2)
            failed_early = world.failed;
    }
    ck_assert_int_eq(world.arrived, (int)(HOSTS * FILES));
    ck_assert_int_eq(world.failed, failed_early);
    relay_plan_leave(world.plan, 0);
    relay_plan_join(world.plan, 0, "lan");
    ck_assert(!relay_plan_may_serve(world.plan, 0));
    relay_plan_free(world.plan);
}
END_TEST

START_TEST(a_host_that_cannot_serve_is_not_the_one_that_is_uploaded_to) {
    World world = world_new(8);
    world.cannot_serve[0] = true;
    for (int i = 0; i < 10; i++) {
        world.direct = 0;
        want_everywhere(&world, 8, file(i));
        run(&world);
    }
    ck_assert_int_eq(world.direct, 1);
    ck_assert_int_eq(world.arrived, 80);
    relay_plan_free(world.plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_upload_reaches_every_host_in_a_few_rounds, 0, 3);
    tcase_add_test(tests, each_network_and_each_lone_host_gets_its_own_copy);
    tcase_add_test(tests, a_file_is_sent_once_and_only_while_it_is_wanted);
    tcase_add_test(tests, nobody_waits_for_a_stalled_or_lost_host);
    tcase_add_loop_test(tests, broken_hosts_are_given_up, 0, 8);
    tcase_add_test(tests, a_host_that_cannot_serve_is_not_the_one_that_is_uploaded_to);
}
