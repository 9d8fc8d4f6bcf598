// Long tasks whose addends reach the manager straight from each host.
#include "base/memory.h"
#include "tests/support/suite.h"
#include "tests/support/sum_rig.h"

enum { TASK_MIB = 1000 };

static int count_runs(void) {
    int count = 0;
    for (int host = 0; host <= MAX_HOSTS; host++)
        count += machines[host].runs;
    return count;
}

START_TEST(each_host_gets_its_share_and_sends_one_sum) {
    Rig *rig = sum_rig_open(3, 8, 0);
    ck_assert_uint_eq(assert_adds_up(rig, submit_together(rig, 6), 6), 3);
    for (int host = 1; host <= 3; host++) {
        ck_assert(machines[host].most_open >= 2 && machines[host].adds == 1);
        ck_assert(report_of(rig, host).games == 0 && report_of(rig, host).games_per_second == 0);
    }
    assert_adds_up(rig, submit(rig, 6), 6);
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_host_with_many_tasks_sends_sums_as_it_goes) {
    Rig *rig = sum_rig_open(1, 1, 0);
    ck_assert_uint_eq(assert_adds_up(rig, submit(rig, 19), 19), 3);
    ck_assert_int_eq(machines[1].adds, 2); // the last is a single addend
    sum_rig_close(rig);
}
END_TEST

START_TEST(threads_hand_over_their_addends_as_they_are) {
    Error error;
    Rig *rig = sum_rig_open(0, 0, 1);
    ASSERT_OK(farm_add_threads(rig->farm, 2, &error));
    ck_assert_uint_eq(assert_adds_up(rig, submit(rig, 5), 5), 5);
    ck_assert(machines[MANAGER].adds == 0 && machines[MANAGER].runs == 5);
    sum_rig_close(rig);
}
END_TEST

START_TEST(inputs_may_have_any_size_up_to_the_limit) {
    Rig *rig = sum_rig_open(1, 2, 0);
    const size_t sizes[] = {0, CHUNK_BYTES, MOST_INPUT_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        job_settings.input_bytes = sizes[i];
        farm_release(rig->farm, submit(rig, 3));
        assert_adds_up(rig, submit(rig, 3), 3);
    }
    job_settings.input_bytes++;
    assert_job_fails(rig, submit(rig, 3), ERROR_INPUT,
                     "input of draw 1 is over the limit of 3000010");
    ck_assert_int_eq(report_of(rig, 1).failures, 0);
    sum_rig_close(rig);
}
END_TEST

// With one thread a host sends its addend as it is, and with two it adds.
START_TEST(a_host_with_a_bad_addend_is_named_and_its_tasks_are_done_again) {
    Fault fault = (Fault[]){WRONG_ADDEND, HUGE_ADDEND, LONG_ADDEND}[_i / 2];
    uint32_t threads = 1 + (uint32_t)_i % 2;
    Rig *rig = sum_rig_open(2, (int)threads, 0);
    machines[2].fault = fault;
    assert_adds_up(rig, submit_together(rig, 2 * threads), 2 * threads);
    assert_only_caught(rig, 2, "its sum for job is wrong");
    sum_rig_close(rig);
}
END_TEST

START_TEST(an_audit_finds_wrong_work_even_after_its_sum_has_come) {
    Rig *rig = sum_rig_open(2, 1, 100);
    machines[1].fault = WRONG_WORK;
    machines[MANAGER].held = true;
    ActiveJob *job = submit_together(rig, 2);
    AWAIT(machines[1].runs > 0 && machines[MANAGER].running > 0);
    clock_sleep(0.05);
    machines[MANAGER].held = false;
    assert_adds_up(rig, job, 2);
    assert_only_caught(rig, 1, "its draw 1 differs from a replay");
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_job_that_has_ended_unseen_is_done_afresh_after_a_catch) {
    Error error;
    Rig *rig = sum_rig_open(2, 1, 0);
    job_settings.name = "early";
    machines[2].fault = WRONG_WORK;
    ActiveJob *early = submit_together(rig, 2);
    ASSERT_OK(farm_wait(rig->farm, early, (Progress){0}, &(JobOutcome){0}, &error));
    job_settings.name = "job";
    machines[2].fault = WRONG_ADDEND;
    assert_adds_up(rig, submit_together(rig, 2), 2);
    assert_only_caught(rig, 2, "its sum for job is wrong");
    assert_adds_up(rig, early, 2);
    sum_rig_close(rig);
}
END_TEST

START_TEST(every_host_is_audited_in_time_and_the_manager_seldom_replays) {
    enum { JOBS = 25, TASKS = 4 };
    Rig *rig = sum_rig_open(TASKS, 1, 100);
    job_settings.input_bytes = 1;
    for (int i = 0; i < JOBS; i++) {
        assert_adds_up(rig, submit_together(rig, TASKS), TASKS);
        if (i == 0)
            ck_assert_int_eq(machines[MANAGER].runs, 1);
    }
    // Under load, a few tasks may be copied, and audits may come back because they are overdue.
    ck_assert_int_le(machines[MANAGER].runs, 3);
    ck_assert_int_ge(count_runs(), JOBS * TASKS + TASKS);
    ck_assert_int_le(count_runs(), JOBS * TASKS + TASKS + 10);
    sum_rig_close(rig);
}
END_TEST

// Host 1 has passed an audit, and host 2 has yet to have one.
static Rig *open_with_auditor_and_wrong_author(void) {
    Rig *rig = sum_rig_open(1, 2, 100);
    assert_adds_up(rig, submit(rig, 1), 1);
    rig_add_host(rig, 1, 0);
    machines[2].fault = WRONG_WORK;
    return rig;
}

// Whether the author or its auditor is the quicker.
START_TEST(an_audit_runs_beside_its_task) {
    Rig *rig = open_with_auditor_and_wrong_author();
    hold_all(true);
    ActiveJob *job = submit(rig, 2);
    AWAIT(count_running() == 3);
    machines[1 + _i].held = false;
    AWAIT(machines[1 + _i].running == 0);
    hold_all(false);
    assert_adds_up(rig, job, 2);
    if (_i == 1 || farm_caught(rig->farm) > 0) // an author that is too late is not waited for
        assert_only_caught(rig, 2, "its draw 2 differs from a replay");
    sum_rig_close(rig);
}
END_TEST

START_TEST(an_audit_counts_even_if_the_auditors_addend_is_lost) {
    Rig *rig = open_with_auditor_and_wrong_author();
    machines[1].fault = NO_ADDEND;
    machines[1].most_runs = 3;
    hold_all(true);
    ActiveJob *job = submit(rig, 2);
    AWAIT(count_running() == 3);
    clock_sleep(0.3); // the author is waited for as long as a task takes
    machines[1].held = false;
    AWAIT(machines[1].runs == 3 && machines[1].running == 2);
    machines[2].held = false;
    AWAIT(farm_caught(rig->farm) == 1);
    machines[1].fault = SOUND;
    machines[1].most_runs = 0;
    assert_adds_up(rig, job, 2);
    assert_only_caught(rig, 2, "differs from a replay");
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_holder_that_is_lost_or_stalls_costs_only_its_own_tasks) {
    Rig *rig = sum_rig_open(2, 2, 0);
    machines[2].adding_held = true;
    ActiveJob *job = submit_together(rig, 4);
    AWAIT(machines[2].adds > 0);
    if (_i)
        rig_cut_off(rig, 2);
    assert_adds_up(rig, job, 4);
    ck_assert(machines[1].runs == 4 && farm_caught(rig->farm) == 0);
    ck_assert_int_eq(count_in_log(rig, "host 2: its sum is late"), !_i);
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_task_that_hangs_is_copied) {
    Rig *rig = sum_rig_open(2, 1, 0);
    machines[2].held = true;
    assert_adds_up(rig, submit(rig, 2), 2);
    ck_assert(machines[1].runs == 2 && report_of(rig, 2).failures == 0);
    sum_rig_close(rig);
}
END_TEST

START_TEST(addends_that_never_come_fail_the_job) {
    Rig *rig = sum_rig_open(1, 1, 0);
    machines[1].fault = NO_ADDEND;
    assert_job_fails(rig, submit(rig, 1), ERROR_SYSTEM, "lost 16 times: host 1: it does not hold");
    sum_rig_close(rig);
}
END_TEST

START_TEST(a_host_runs_only_the_tasks_that_it_has_memory_for) {
    Rig *rig = sum_rig_open(0, 0, 0);
    job_settings.task_mib = TASK_MIB;
    rig_add_host(rig, 4, TASK_MIB);
    const char *reason = "it has 1000 MiB of memory, and needs 1140 MiB for a draw";
    ck_assert(assert_job_fails(rig, submit(rig, 8), ERROR_SYSTEM, reason).was_declined);
    rig_add_host(rig, 4, 3 * (uint64_t)TASK_MIB);
    assert_adds_up(rig, submit(rig, 20), 20);
    ck_assert(machines[1].most_open == 0 && report_of(rig, 1).weight_bytes == 0);
    ck_assert_int_le(machines[2].most_open, 2);
    ck_assert(count_in_log(rig, reason) == 1 && count_in_log(rig, "\n") == 1);
    job_settings.task_mib = 1;
    assert_adds_up(rig, submit_together(rig, 8), 8);
    sum_rig_close(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_host_gets_its_share_and_sends_one_sum);
    tcase_add_test(tests, a_host_with_many_tasks_sends_sums_as_it_goes);
    tcase_add_test(tests, threads_hand_over_their_addends_as_they_are);
    tcase_add_test(tests, inputs_may_have_any_size_up_to_the_limit);
    tcase_add_loop_test(tests, a_host_with_a_bad_addend_is_named_and_its_tasks_are_done_again, 0,
                        6);
    tcase_add_test(tests, an_audit_finds_wrong_work_even_after_its_sum_has_come);
    tcase_add_test(tests, a_job_that_has_ended_unseen_is_done_afresh_after_a_catch);
    tcase_add_test(tests, every_host_is_audited_in_time_and_the_manager_seldom_replays);
    tcase_add_loop_test(tests, an_audit_runs_beside_its_task, 0, 2);
    tcase_add_loop_test(tests, a_holder_that_is_lost_or_stalls_costs_only_its_own_tasks, 0, 2);
    tcase_add_test(tests, an_audit_counts_even_if_the_auditors_addend_is_lost);
    tcase_add_test(tests, a_task_that_hangs_is_copied);
    tcase_add_test(tests, addends_that_never_come_fail_the_job);
    tcase_add_test(tests, a_host_runs_only_the_tasks_that_it_has_memory_for);
}
