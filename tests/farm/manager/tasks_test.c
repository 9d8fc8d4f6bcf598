// The farm with a kind of task that is not a game, and that only this file knows.
#include "base/memory.h"
#include "base/random.h"
#include "farm/manager/transport.h"
#include "tests/support/farm_rig.h"
#include "tests/support/suite.h"

enum { SMALL = 40, LARGE = 300000, HOSTS = 4, NEVER = 1000000 };

// A task gives as many bytes as the spec says, drawn from its input and the job's blob.
static void draw_noise(Reader spec, Reader blob, uint32_t input, Buffer *out) {
    Random random = random_stream(reader_u64(&blob), input, 0);
    for (uint32_t size = reader_u32(&spec); out->size < size;)
        buffer_put_u64(out, random_below(&random, 1000));
}

// What the manager's own process, and each host, has done and is to do.
static struct Machine {
    atomic_int runs;
    atomic_int wrong_from;               // the run from which its results are wrong
    atomic_int failures;                 // of its next attempts
    atomic_int poison;                   // the task that always fails here, counted from 1
    atomic_bool held, declines, garbles; // if it garbles, its failures are empty results
} machines[HOSTS + 1];

static bool noise_run(struct Machine *machine, const TaskSetup *setup, const TaskSource *source,
                      Error *error) {
    uint32_t index;
    Reader input;
    while (source->next(source->context, &index, &input)) {
        do {
            clock_sleep(0.0002);
            if (!keep_going(setup->stop, error))
                return false;
        } while (machine->held);
        if (machine->failures-- > 0 || (int)index + 1 == machine->poison) {
            if (machine->garbles)
                source->finish(source->context, index, reader_of("", 0), &(TaskCost){0});
            else
                source->give_up(source->context, index, &(Error){ERROR_SYSTEM, "it crashed"});
            continue;
        }
        Buffer result = {0};
        draw_noise(setup->spec, blob_bytes(setup->blobs[0]), reader_u32(&input), &result);
        result.data[1] ^= machine->runs++ >= machine->wrong_from;
        source->finish(source->context, index, reader_of(result.data, result.size),
                       &(TaskCost){.evaluations = 1});
        buffer_free(&result);
    }
    return true;
}

static void *noise_open(const TaskSetup *setup, Error *error) {
    (void)error;
    TaskSetup *copy = memory_new(1, sizeof *copy);
    *copy = *setup;
    return copy;
}

#define NOISE(number)                                                                              \
    static bool admit_##number(Reader spec, const TextList *programs, Error *error) {              \
        (void)spec, (void)programs;                                                                \
        return !machines[number].declines || error_set(error, ERROR_SYSTEM, "too little memory");  \
    }                                                                                              \
    static bool run_##number(void *runner, const TaskSource *source, Error *error) {               \
        return noise_run(&machines[number], runner, source, error);                                \
    }                                                                                              \
    static const TaskKind NOISE_##number = {"noise",    "draw",       admit_##number,              \
                                            noise_open, run_##number, .close = free};
NOISE(0)
NOISE(1)
NOISE(2)
NOISE(3)
NOISE(4)
static KindList KINDS[HOSTS + 1] = {{&NOISE_0}, {&NOISE_1}, {&NOISE_2}, {&NOISE_3}, {&NOISE_4}};

static void put_input(const void *context, uint32_t index, Buffer *out) {
    (void)context;
    buffer_put_u32(out, 3 * index);
}

static bool check_noise(const void *context, uint32_t index, Reader result, uint64_t *summary,
                        Error *error) {
    (void)context, (void)index;
    *summary = reader_u8(&result);
    return !result.failed || error_set(error, ERROR_SYSTEM, "it is empty");
}

static Rig *noise_rig_open(int hosts, int audit_every) {
    for (int i = 0; i <= HOSTS; i++)
        machines[i] = (struct Machine){.wrong_from = NEVER};
    Rig *rig = rig_open(KINDS, audit_every);
    while (rig->hosts < hosts)
        rig_add_host(rig, 1, 0);
    return rig;
}

static ActiveJob *submit(Rig *rig, const char *name, uint32_t tasks, uint32_t size, int priority) {
    return farm_submit(rig->farm, &(JobPlan){
                                      .name = name,
                                      .kind = KINDS[MANAGER][0],
                                      .spec = reader_of(&size, sizeof size),
                                      .blobs = &rig->blob,
                                      .blob_count = 1,
                                      .shape = {tasks, priority, 1, .is_pure = true},
                                      .max_result_bytes = size,
                                      .hooks = {put_input, .check = check_noise},
                                      .features = 1,
                                      .forgives_bad_results = true,
                                  });
}

static void assert_finishes(Rig *rig, ActiveJob *job, uint32_t tasks, uint32_t size) {
    Error error;
    JobOutcome outcome;
    ASSERT_OK(farm_wait(rig->farm, job, (Progress){0}, &outcome, &error));
    farm_release(rig->farm, job);
    Hasher hasher = hasher_start();
    for (uint32_t i = 0; i < tasks; i++) {
        Buffer result = {0};
        draw_noise(reader_of(&size, sizeof size), blob_bytes(rig->blob), 3 * i, &result);
        hasher_add(&hasher, result.data, result.size);
        buffer_free(&result);
    }
    ck_assert(hash_equal(outcome.digest, hasher_finish(hasher)));
    ck_assert(outcome.tasks == tasks && outcome.cost.evaluations == tasks);
}

static void assert_runs(Rig *rig, const char *name, uint32_t tasks) {
    assert_finishes(rig, submit(rig, name, tasks, SMALL, 0), tasks, SMALL);
}

static void assert_all_are_caught(Rig *rig, const char *name, uint32_t tasks) {
    ActiveJob *job = submit(rig, name, tasks, SMALL, 0);
    assert_job_fails(rig, job, ERROR_SYSTEM, "no worker is left");
}

START_TEST(small_and_large_results_are_recorded_once_and_found_again) {
    Error error;
    Rig *rig = noise_rig_open(_i, 5);
    ASSERT_OK(_i > 0 || farm_add_threads(rig->farm, 2, &error));
    ActiveJob *small = submit(rig, "small", 200, SMALL, 0);
    ActiveJob *large = submit(rig, "large", 20, LARGE, 0);
    assert_finishes(rig, large, 20, LARGE);
    assert_finishes(rig, small, 200, SMALL);
    large = submit(rig, "large", 22, LARGE, 0);
    ck_assert_uint_eq(farm_job_stored(large), 20);
    assert_finishes(rig, large, 22, LARGE);
    uint64_t recorded = 0;
    for (int host = 1; host <= MAX(_i, 1); host++)
        recorded += report_of(rig, host).games;
    ck_assert_uint_eq(recorded, 222);
    rig_close(rig);
}
END_TEST

START_TEST(an_urgent_job_overtakes_one_that_goes_on_afterwards) {
    Rig *rig = noise_rig_open(2, 0);
    ActiveJob *endless = submit(rig, "endless", NEVER, SMALL, 0);
    ActiveJob *last = submit(rig, "last", 5, SMALL, 0);
    AWAIT(report_of(rig, 1).games > 0);
    assert_finishes(rig, submit(rig, "urgent", 50, SMALL, 1), 50, SMALL);
    for (uint64_t games = report_of(rig, 1).games; report_of(rig, 1).games == games;)
        clock_sleep(0.001);
    farm_cancel(rig->farm, endless);
    assert_job_fails(rig, endless, ERROR_INTERRUPTED, "interrupted");
    assert_finishes(rig, last, 5, SMALL);
    rig_close(rig);
}
END_TEST

// Its first task was run here so that one worker could be trusted. Under load, a few audits may
// come back because they are overdue.
START_TEST(workers_audit_each_other) {
    Rig *rig = noise_rig_open(HOSTS, 10);
    assert_runs(rig, "first", 200);
    int before = machines[MANAGER].runs, runs = 0;
    ck_assert_int_ge(before, 1);
    assert_runs(rig, "second", 1000);
    ck_assert_int_le(machines[MANAGER].runs - before, 10);
    for (int host = 1; host <= HOSTS; host++)
        runs += machines[host].runs;
    ck_assert_int_ge(runs, 1200 + 50);
    rig_close(rig);
}
END_TEST

// Whether it is the author or the auditor of the result in dispute, only the wrong one is blamed.
START_TEST(a_trusted_worker_that_goes_wrong_loses_the_dispute) {
    Rig *rig = noise_rig_open(2, 4);
    assert_runs(rig, "first", 100);
    machines[2].wrong_from = 0;
    assert_runs(rig, "second", 400);
    assert_only_caught(rig, 2, "differs from a replay");
    rig_close(rig);
}
END_TEST

START_TEST(workers_with_the_same_fault_do_not_vouch_for_each_other) {
    Rig *rig = noise_rig_open(3, 100);
    for (int host = 1; host <= 3; host++)
        machines[host].wrong_from = 0;
    assert_all_are_caught(rig, "job", 100);
    rig_close(rig);
}
END_TEST

START_TEST(a_shared_fault_that_spares_the_first_results_is_found) {
    Rig *rig = noise_rig_open(_i, 10);
    assert_runs(rig, "first", 200);
    for (int host = 1; host <= _i; host++)
        machines[host].wrong_from = 0;
    assert_all_are_caught(rig, "second", 5000);
    rig_close(rig);
}
END_TEST

START_TEST(a_first_audit_that_a_cancel_cuts_short_is_made_up_for) {
    Rig *rig = noise_rig_open(1, NEVER);
    machines[MANAGER].held = true;
    machines[1].wrong_from = 0;
    ActiveJob *job = submit(rig, "cancelled", 20, SMALL, 0);
    AWAIT(report_of(rig, 1).games > 0);
    farm_release(rig->farm, job);
    machines[MANAGER].held = false;
    assert_all_are_caught(rig, "next", 20);
    rig_close(rig);
}
END_TEST

START_TEST(a_job_that_has_ended_unseen_loses_a_caught_workers_results) {
    Rig *rig = noise_rig_open(1, 50);
    machines[1].wrong_from = 10;
    ActiveJob *early = submit(rig, "early", 20, SMALL, 0);
    AWAIT(report_of(rig, 1).games >= 20);
    assert_runs(rig, "empty", 0); // by its end, the manager has seen to the other
    ActiveJob *late = submit(rig, "late", 500, SMALL, 0);
    farm_report(rig->farm, "host 2", WORKER_CONNECTING, NULL);
    AWAIT(farm_caught(rig->farm) > 0);
    rig_add_host(rig, 1, 0);
    assert_finishes(rig, early, 20, SMALL);
    assert_finishes(rig, late, 500, SMALL);
    rig_close(rig);
}
END_TEST

START_TEST(a_worker_that_hangs_holds_up_neither_tasks_nor_audits) {
    Rig *rig = noise_rig_open(2, 2);
    assert_runs(rig, "first", 50);
    machines[2].held = true;
    assert_runs(rig, "second", 50);
    ck_assert_int_eq(report_of(rig, 2).failures, 0);
    rig_close(rig);
}
END_TEST

START_TEST(a_worker_may_decline_one_job_and_serve_the_next) {
    Rig *rig = noise_rig_open(2, 0);
    machines[1].declines = true;
    assert_runs(rig, "first", 100);
    ck_assert(report_of(rig, 1).games == 0 && report_of(rig, 1).failures == 0);

    machines[2].declines = true;
    ActiveJob *job = submit(rig, "second", 100, SMALL, 0);
    assert_job_fails(rig, job, ERROR_SYSTEM, "too little memory");
    machines[1].declines = false;
    assert_runs(rig, "third", 100);
    ck_assert_uint_eq(report_of(rig, 1).games, 100);
    rig_close(rig);
}
END_TEST

START_TEST(a_failed_attempt_costs_one_task_and_a_host_that_always_fails_only_the_job) {
    Rig *rig = noise_rig_open(2, 0);
    machines[1].garbles = machines[2].garbles = _i;
    machines[1].failures = 2;
    machines[2].failures = NEVER;
    assert_runs(rig, "first", 200);
    ck_assert_uint_eq(report_of(rig, 1).games, 200);
    ck_assert_int_eq(report_of(rig, 1).failures + report_of(rig, 2).failures, 0);
    machines[2].failures = 0;
    machines[1].held = true;
    assert_runs(rig, "second", 20);
    ck_assert_uint_eq(report_of(rig, 2).games, 20);
    rig_close(rig);
}
END_TEST

START_TEST(a_task_that_always_fails_is_named) {
    Rig *rig = noise_rig_open(_i, 0);
    machines[1].poison = machines[2].poison = 18;
    ActiveJob *job = submit(rig, "job", 100, SMALL, 0);
    assert_job_fails(rig, job, ERROR_SYSTEM, "draw 18 of job failed at every attempt: host ");
    rig_close(rig);
}
END_TEST

// Each job is shorter than the gap between samples.
START_TEST(a_lasting_fault_is_found_by_the_last_job_in_the_queue) {
    Rig *rig = noise_rig_open(_i, NEVER);
    assert_runs(rig, "first", 50);
    for (int host = 1; host <= _i; host++)
        machines[host].wrong_from = 0;
    assert_all_are_caught(rig, "second", 50);
    rig_close(rig);
}
END_TEST

START_TEST(a_blob_that_is_sent_ahead_comes_before_its_job_and_only_once) {
    Rig *rig = noise_rig_open(1, 0);
    farm_send_ahead(rig->farm, rig->blob, false);
    AWAIT(report_of(rig, 1).weight_bytes > 0);
    uint64_t sent = report_of(rig, 1).weight_bytes;
    Blob *state = blob_of_bytes("for long tasks", 14); // of which the host has had none
    farm_send_ahead(rig->farm, state, true);
    blob_release(state);
    assert_finishes(rig, submit(rig, "job", 10, SMALL, 0), 10, SMALL);
    ck_assert_uint_eq(report_of(rig, 1).weight_bytes, sent);
    rig_close(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_blob_that_is_sent_ahead_comes_before_its_job_and_only_once);
    tcase_add_loop_test(tests, small_and_large_results_are_recorded_once_and_found_again, 0, 3);
    tcase_add_test(tests, an_urgent_job_overtakes_one_that_goes_on_afterwards);
    tcase_add_test(tests, workers_audit_each_other);
    tcase_add_test(tests, a_trusted_worker_that_goes_wrong_loses_the_dispute);
    tcase_add_test(tests, workers_with_the_same_fault_do_not_vouch_for_each_other);
    tcase_add_loop_test(tests, a_shared_fault_that_spares_the_first_results_is_found, 2, HOSTS + 1);
    tcase_add_test(tests, a_first_audit_that_a_cancel_cuts_short_is_made_up_for);
    tcase_add_test(tests, a_job_that_has_ended_unseen_loses_a_caught_workers_results);
    tcase_add_test(tests, a_worker_that_hangs_holds_up_neither_tasks_nor_audits);
    tcase_add_loop_test(
        tests, a_failed_attempt_costs_one_task_and_a_host_that_always_fails_only_the_job, 0, 2);
    tcase_add_loop_test(tests, a_task_that_always_fails_is_named, 1, 3);
    tcase_add_loop_test(tests, a_lasting_fault_is_found_by_the_last_job_in_the_queue, 1, 4);
    tcase_add_test(tests, a_worker_may_decline_one_job_and_serve_the_next);
}
