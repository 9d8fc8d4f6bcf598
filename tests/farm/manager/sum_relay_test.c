// Sums that the hosts of a network fetch from each other and add on the way to the manager.
#include "base/memory.h"
#include "tests/support/suite.h"
#include "tests/support/sum_rig.h"

static const char LOOPBACK[] = "127.0.0.1";

static Rig *open_network(int hosts) {
    Rig *rig = sum_rig_open(0, 0, 0);
    while (rig->hosts < hosts)
        rig_attach_host(rig, rig_start_host(rig, 1, 0), LOOPBACK);
    return rig;
}

// No sum waits long for others, so on a busy machine it may take several jobs for some to meet.
#define REPEAT_UNTIL(condition)                                                                    \
    for (int tries = 0; !(condition); tries++)                                                     \
    ck_assert_int_lt(tries, 50)

static size_t run_on_all(Rig *rig) {
    return assert_adds_up(rig, submit_together(rig, (uint32_t)rig->hosts), (uint32_t)rig->hosts);
}

START_TEST(hosts_of_a_network_add_their_sums_on_the_way) {
    Rig *rig = open_network(_i);
    REPEAT_UNTIL(run_on_all(rig) == (size_t)(_i + MAX_SUM_PARTS - 1) / MAX_SUM_PARTS);
    ck_assert_int_eq(count_in_log(rig, "adding sums"), 0);
    ck_assert_int_eq(machines[MANAGER].adds, 0);
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_network_goes_on_without_a_host_that_hangs) {
    Rig *rig = open_network(3);
    hold_all(true);
    ActiveJob *job = submit(rig, 3);
    AWAIT(count_running() == 3);
    machines[1].held = machines[2].held = false;
    assert_adds_up(rig, job, 3);
    ck_assert_int_eq(machines[3].runs, 0);
    sum_rig_close(rig);
}
END_TEST

// Each host takes a turn, so the culprit is once the one that adds and once one that serves.
START_TEST(the_host_that_spoils_a_shared_sum_is_found_from_its_parts) {
    Rig *rig = open_network(3);
    int culprit = 1 + _i % 3;
    machines[culprit].fault = _i < 3 ? WRONG_ADDEND : HUGE_ADDEND;
    run_on_all(rig);
    assert_only_caught(rig, culprit, "its sum for job is wrong");
    sum_rig_close(rig);
}
END_TEST

static int find_adder(void) {
    int host = MAX_HOSTS;
    while (host > 0 && machines[host].adds == 0)
        host--;
    return host;
}

START_TEST(a_host_that_adds_others_sums_wrongly_costs_only_its_own_task) {
    Rig *rig = open_network(3);
    int adder = 0;
    for (int tries = 0; adder == 0; tries++) {
        ck_assert_int_lt(tries, 50);
        for (int host = 1; host <= 3; host++)
            machines[host].adding_held = true;
        ActiveJob *job = submit_together(rig, 3);
        for (int i = 0; i < 1000 && !(adder = find_adder()); i++)
            clock_sleep(0.001);
        for (int host = 1; host <= 3; host++) {
            machines[host].fault = host == adder ? WRONG_ADDING : SOUND;
            machines[host].adding_held = false;
        }
        assert_adds_up(rig, job, 3);
    }
    assert_only_caught(rig, adder, "does not match the results");
    sum_rig_close(rig);
}
END_TEST

START_TEST(the_parts_are_uploaded_if_the_host_that_adds_is_lost_or_stalls) {
    Rig *rig = open_network(2);
    machines[1].adding_held = machines[2].adding_held = true;
    if (_i) {
        ActiveJob *job = submit_together(rig, 2);
        for (int i = 0; i < 1000 && !find_adder(); i++)
            clock_sleep(0.001);
        rig_cut_off(rig, MAX(find_adder(), 1));
        assert_adds_up(rig, job, 2);
    } else {
        REPEAT_UNTIL(run_on_all(rig) == 2 && count_in_log(rig, "it took too long; fetching") == 1);
    }
    ck_assert_uint_eq(farm_caught(rig->farm), 0);
    sum_rig_close(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, hosts_of_a_network_add_their_sums_on_the_way, 2, 7);
    tcase_add_test(tests, a_network_goes_on_without_a_host_that_hangs);
    tcase_add_loop_test(tests, the_host_that_spoils_a_shared_sum_is_found_from_its_parts, 0, 6);
    tcase_add_test(tests, a_host_that_adds_others_sums_wrongly_costs_only_its_own_task);
    tcase_add_loop_test(tests, the_parts_are_uploaded_if_the_host_that_adds_is_lost_or_stalls, 0,
                        2);
}
