// Sums that the hosts of a network fetch from each other and add on the way to the manager.
#include "base/memory.h"
#include "farm/blobs/relay_plan.h"
#include "tests/support/firewall.h"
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

// The culprit is one of the first hosts to add. Returns it, or 0 if no sums met.
static int run_with_wrong_adder(Rig *rig) {
    int adder = 0;
    for (int host = 1; host <= rig->hosts; host++)
        machines[host].adding_held = true;
    ActiveJob *job = submit_together(rig, (uint32_t)rig->hosts);
    for (int i = 0; i < 1000 && !(adder = find_adder()); i++)
        clock_sleep(0.001);
    for (int host = 1; host <= rig->hosts; host++) {
        machines[host].fault = host == adder ? WRONG_ADDING : SOUND;
        machines[host].adding_held = false;
    }
    assert_adds_up(rig, job, (uint32_t)rig->hosts);
    return adder;
}

START_TEST(a_host_that_adds_others_sums_wrongly_costs_only_its_own_task) {
    Rig *rig = open_network(3);
    int adder;
    REPEAT_UNTIL((adder = run_with_wrong_adder(rig)) != 0);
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

// The fewest sums that one round of adding can leave.
enum { SUMS_AFTER_ONE_ROUND = MAX_HOSTS / MAX_SUM_PARTS };

static Rig *open_large_network(void) {
    Rig *rig = open_network(MAX_HOSTS);
    job_settings.input_bytes = 1;
    return rig;
}

START_TEST(a_large_network_adds_sums_of_sums) {
    Rig *rig = open_large_network();
    REPEAT_UNTIL(run_on_all(rig) < SUMS_AFTER_ONE_ROUND);
    ck_assert(machines[MANAGER].adds == 0 && farm_caught(rig->farm) == 0);
    sum_rig_close(rig);
}
END_TEST

static int count_marked_adds(void) {
    int count = 0;
    for (int host = 1; host <= MAX_HOSTS; host++)
        count += machines[host].marked_adds;
    return count;
}

// Whatever tree grows, the total must be right and no other host caught. Returns whether the fault
// was met where the test wants it, and traced to its host.
static bool is_traced_in_large_network(Fault fault, int culprit) {
    Rig *rig = open_large_network();
    bool is_met;
    if (fault == WRONG_ADDING) { // the host that adds in the second round refuses the sum
        culprit = run_with_wrong_adder(rig);
        is_met = count_in_log(rig, "a part does not match") > 0;
    } else if (fault == WRONG_ADDEND) { // refused in the first round, while the others go on
        machines[culprit].fault = fault;
        is_met = run_on_all(rig) < MAX_SUM_PARTS + SUMS_AFTER_ONE_ROUND - 1 &&
                 count_in_log(rig, "a part does not match") > 0;
    } else { // it passes both rounds, so the manager takes both apart
        machines[culprit].fault = fault;
        run_on_all(rig);
        is_met = count_marked_adds() >= 2;
    }
    bool is_caught = farm_caught(rig->farm) > 0; // or else a copy of its task came first
    if (is_caught)
        assert_only_caught(rig, culprit, "its sum for job is wrong");
    sum_rig_close(rig);
    return is_met && is_caught;
}

START_TEST(the_host_that_spoils_a_sum_deep_in_the_tree_is_the_only_one_caught) {
    Fault fault = (Fault[]){WRONG_ADDEND, MARKED_ADDEND, WRONG_ADDING}[_i];
    int turn = 0;
    REPEAT_UNTIL(is_traced_in_large_network(fault, 1 + turn++ % MAX_HOSTS));
}
END_TEST

enum { WALLED_HOSTS = 3 };

static Rig *open_walled_network(FirewallRule rule, Firewall **firewalls) {
    Rig *rig = sum_rig_open(0, 0, 0);
    for (int i = 0; i < WALLED_HOSTS; i++) {
        int stream = rig_start_host(rig, 1, 0);
        firewalls[i] = firewall_open(rule, &stream);
        rig_attach_host(rig, stream, LOOPBACK);
    }
    return rig;
}

static void close_walled_network(Rig *rig, Firewall **firewalls) {
    sum_rig_close(rig);
    for (int i = 0; i < WALLED_HOSTS; i++)
        firewall_close(firewalls[i]);
}

static void assert_nobody_is_blamed(Rig *rig) {
    ck_assert_uint_eq(farm_caught(rig->farm), 0);
    for (int host = 1; host <= rig->hosts; host++) {
        ck_assert_str_eq(report_of(rig, host).state, "ready");
        ck_assert_int_eq(report_of(rig, host).failures, 0);
    }
}

static int run_and_count_in_log(Rig *rig, const char *text) {
    run_on_all(rig);
    return count_in_log(rig, text);
}

START_TEST(hosts_that_cannot_reach_each_other_upload_their_sums) {
    Firewall *firewalls[WALLED_HOSTS];
    Rig *rig = open_walled_network(_i, firewalls);
    const char *cause = _i == FIREWALL_REFUSES ? "Connection refused; fetching them directly"
                                               : "it took too long; fetching them directly";
    REPEAT_UNTIL(run_and_count_in_log(rig, cause) > 0);
    assert_nobody_is_blamed(rig);
    close_walled_network(rig, firewalls);
}
END_TEST

// One host may be left over, with nobody to add with.
START_TEST(hosts_that_keep_failing_to_reach_each_other_stop_trying) {
    Firewall *firewalls[WALLED_HOSTS];
    Rig *rig = open_walled_network(FIREWALL_REFUSES, firewalls);
    REPEAT_UNTIL(run_and_count_in_log(rig, "now sends all sums directly") >= WALLED_HOSTS - 1);
    int failures = count_in_log(rig, "adding sums");
    ck_assert_int_ge(failures, RELAY_STRIKES);
    ck_assert_int_eq(run_and_count_in_log(rig, "adding sums"), failures);
    assert_nobody_is_blamed(rig);
    close_walled_network(rig, firewalls);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, hosts_of_a_network_add_their_sums_on_the_way, 2, 7);
    tcase_add_test(tests, a_network_goes_on_without_a_host_that_hangs);
    tcase_add_loop_test(tests, the_host_that_spoils_a_shared_sum_is_found_from_its_parts, 0, 6);
    tcase_add_test(tests, a_host_that_adds_others_sums_wrongly_costs_only_its_own_task);
    tcase_add_loop_test(tests, the_parts_are_uploaded_if_the_host_that_adds_is_lost_or_stalls, 0,
                        2);
    tcase_add_test(tests, a_large_network_adds_sums_of_sums);
    tcase_add_loop_test(tests, the_host_that_spoils_a_sum_deep_in_the_tree_is_the_only_one_caught,
                        0, 3);
    tcase_add_loop_test(tests, hosts_that_cannot_reach_each_other_upload_their_sums,
                        FIREWALL_REFUSES, FIREWALL_IS_SILENT + 1);
    tcase_add_test(tests, hosts_that_keep_failing_to_reach_each_other_stop_trying);
}
