// The farm with long tasks that have large inputs and give addends, of a kind known only here.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/manager/farm.h"
#include "farm/manager/transport.h"
#include "farm/worker/worker.h"
#include "tests/support/suite.h"

enum { MANAGER = 0, HOSTS = 6, WORDS = 50000, INPUT = 300001, MIB = 1 << 20, TASK_MIB = 1000 };

typedef enum {
    SOUND,
    WRONG_WORK,   // its result and its addend agree, so only an audit finds it
    WRONG_ADDEND, // not the one that its result speaks of
    HUGE_ADDEND,
    LONG_ADDEND,
    WRONG_ADDING,
    NO_ADDEND,
} Fault;

// What the manager's own process, and each host, has done and is to do.
static struct Machine {
    atomic_int runs, running, open, most_open, adds;
    _Atomic Fault fault;
    WorkerSetup setup;
    pthread_t thread;
    int stream; // its own end, for as long as the rig is open
    atomic_bool held, adding_held;
} machines[HOSTS + 1];

// Word 0 counts the tasks, and the others are drawn from the input. They add modulo 2^32.
static void draw_words(Reader input, uint32_t *words) {
    Hash hash = hash_of(input.data, input.left);
    words[0] = 1;
    for (uint32_t i = 1; i < WORDS; i++)
        words[i] = i % 3 ? 0 : hash.bytes[i % HASH_SIZE] * i;
}

static bool check_words(Reader spec, Reader sum, uint32_t tasks, uint32_t *fingerprint,
                        Error *error) {
    (void)spec;
    if (sum.left != sizeof(uint32_t[WORDS]) || reader_u32(&sum) != tasks)
        return error_set(error, ERROR_SYSTEM, "it is too large");
    for (*fingerprint = 0; sum.left > 0;)
        *fingerprint += reader_u32(&sum);
    return true;
}

static uint32_t fingerprint_in(Reader result) {
    return reader_u32(&result);
}

static void add_into(uint32_t *words, Reader addend) {
    for (size_t i = 0; i < WORDS; i++)
        words[i] += reader_u32(&addend);
}

static bool add_words(struct Machine *machine, const Reader *addends, size_t count, Buffer *sum) {
    machine->adds++;
    while (machine->adding_held)
        clock_sleep(0.001);
    uint32_t *words = memory_new(WORDS, sizeof *words);
    for (size_t i = 0; i < count; i++)
        add_into(words, addends[i]);
    words[7] += machine->fault == WRONG_ADDING;
    buffer_put(sum, words, sizeof(uint32_t[WORDS]));
    free(words);
    return true;
}

typedef struct {
    struct Machine *machine;
    const atomic_bool *stop;
    uint32_t words[WORDS + 1];
} Runner;

static void *open_on(struct Machine *machine, const TaskSetup *setup) {
    Runner *runner = memory_new(1, sizeof *runner);
    runner->machine = machine;
    runner->stop = setup->stop;
    int open = ++machine->open;
    for (int most = machine->most_open; most < open;)
        atomic_compare_exchange_weak(&machine->most_open, &most, open);
    return runner;
}

static void close_runner(void *runner) {
    ((Runner *)runner)->machine->open--;
    free(runner);
}

static void finish_task(Runner *runner, const TaskSource *source, uint32_t index) {
    Fault fault = runner->machine->fault;
    Reader addend = reader_of(runner->words, sizeof(uint32_t[WORDS]));
    uint32_t fingerprint;
    runner->words[5] += fault == WRONG_WORK;
    check_words((Reader){0}, addend, 1, &fingerprint, &(Error){0});
    runner->words[5] += fault == WRONG_ADDEND;
    runner->words[0] += fault == HUGE_ADDEND;
    addend.left += fault == LONG_ADDEND;
    Reader result = reader_of(&fingerprint, sizeof fingerprint);
    if (fault == NO_ADDEND)
        source->finish(source->context, index, result, &(TaskCost){0});
    else
        source->finish_with_addend(source->context, index, result, addend, &(TaskCost){0});
}

static bool run_tasks(void *context, const TaskSource *source, Error *error) {
    Runner *runner = context;
    struct Machine *machine = runner->machine;
    uint32_t index;
    for (Reader input; source->next(source->context, &index, &input);) {
        machine->running++;
        while (machine->held && !*runner->stop)
            clock_sleep(0.001);
        machine->running--;
        if (!keep_going(runner->stop, error))
            return false;
        draw_words(input, runner->words);
        machine->runs++;
        finish_task(runner, source, index);
    }
    return true;
}

static bool admit(Reader spec, const TextList *programs, Error *error) {
    (void)spec, (void)programs, (void)error;
    return true;
}

static size_t task_memory(Reader spec) {
    return (size_t)reader_u32(&spec) * MIB;
}

#define WORDS_KIND(number)                                                                         \
    static void *open_##number(const TaskSetup *setup, Error *error) {                             \
        (void)error;                                                                               \
        return open_on(&machines[number], setup);                                                  \
    }                                                                                              \
    static bool add_##number(Reader spec, const Reader *addends, size_t count, Buffer *sum,        \
                             Error *error) {                                                       \
        (void)spec, (void)error;                                                                   \
        return add_words(&machines[number], addends, count, sum);                                  \
    }                                                                                              \
    static const Addition ADDITION_##number = {add_##number, check_words, fingerprint_in};         \
    static const TaskKind KIND_##number = {                                                        \
        "words",    "draw", admit, open_##number, run_tasks, close_runner, &ADDITION_##number,     \
        task_memory};
WORDS_KIND(0)
WORDS_KIND(1)
WORDS_KIND(2)
WORDS_KIND(3)
WORDS_KIND(4)
WORDS_KIND(5)
WORDS_KIND(6)
static const TaskKind *const KINDS[][2] = {{&KIND_0}, {&KIND_1}, {&KIND_2}, {&KIND_3},
                                           {&KIND_4}, {&KIND_5}, {&KIND_6}};

typedef struct {
    Ledger *ledger;
    Farm *farm;
    Blob *blob;
    const char *name; // of the next job
    int hosts;
    size_t input_bytes;
    uint32_t task_mib;
    pthread_mutex_t mutex;
    Buffer log;
} Rig;

static void put_input(const void *context, uint32_t index, Buffer *out) {
    size_t size = ((const Rig *)context)->input_bytes;
    memset(buffer_extend(out, size), (int)index, size);
}

static bool check_result(const void *context, uint32_t index, Reader result, uint64_t *summary,
                         Error *error) {
    (void)context, (void)index;
    *summary = reader_u32(&result);
    return reader_done(&result) || error_set(error, ERROR_SYSTEM, "it is no fingerprint");
}

static void *serve(void *setup) {
    worker_serve(setup, &(Error){0});
    return NULL;
}

static void keep_line(void *context, const char *line) {
    Rig *rig = context;
    pthread_mutex_lock(&rig->mutex);
    buffer_printf(&rig->log, "%s\n", line);
    pthread_mutex_unlock(&rig->mutex);
}

static int count_in_log(Rig *rig, const char *text) {
    int count = 0;
    pthread_mutex_lock(&rig->mutex);
    for (const char *at = buffer_text(&rig->log); (at = strstr(at, text)); at++)
        count++;
    pthread_mutex_unlock(&rig->mutex);
    return count;
}

static WorkerReport report_of(const Rig *rig, int host) {
    size_t count;
    WorkerReport *reports = farm_workers(rig->farm, &count), report = reports[host - 1];
    free(reports);
    return report;
}

#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    clock_sleep(0.001)

// With an address it is on the one network.
static void rig_add_host(Rig *rig, int threads, uint64_t mib, const char *address) {
    Error error;
    int host = ++rig->hosts, ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct Machine *machine = &machines[host];
    machine->stream = ends[1];
    machine->setup = (WorkerSetup){ends[1],
                                   ends[1],
                                   threads,
                                   kernels_builtin(),
                                   .kinds = KINDS[host],
                                   .memory_bytes = mib * MIB};
    ck_assert_int_eq(pthread_create(&machine->thread, NULL, serve, &machine->setup), 0);
    char name[32];
    snprintf(name, sizeof name, "host %d", host);
    Site site = {0};
    ASSERT_OK(!address || site_make("lan", address, &site, &error));
    farm_locate(rig->farm, name, &site);
    ck_assert(farm_attach(rig->farm, name, ends[0]));
    AWAIT(strcmp(report_of(rig, host).state, "ready") == 0);
}

static Rig *rig_open(int hosts, int threads, int audit_every) {
    Error error;
    for (int i = 0; i <= HOSTS; i++)
        machines[i] = (struct Machine){0};
    Rig *rig = memory_new(1, sizeof *rig);
    *rig = (Rig){ledger_open(NULL, DATABASE_WRITE, &error), .blob = blob_of_bytes("a state", 7),
                 .name = "job", .input_bytes = INPUT};
    ASSERT_OK(rig->ledger);
    pthread_mutex_init(&rig->mutex, NULL);
    rig->farm = farm_open(&(FarmSetup){rig->ledger,
                                       kernels_builtin(),
                                       KINDS[MANAGER],
                                       {keep_line, rig},
                                       .audit_every = audit_every},
                          &error);
    ASSERT_OK(rig->farm);
    while (rig->hosts < hosts)
        rig_add_host(rig, threads, 0, NULL);
    return rig;
}

static void hold_all(bool held) {
    for (int host = 1; host <= HOSTS; host++)
        machines[host].held = held;
}

static int count_running(void) {
    int count = 0;
    for (int host = 1; host <= HOSTS; host++)
        count += machines[host].running;
    return count;
}

static int count_runs(void) {
    int count = 0;
    for (int host = 0; host <= HOSTS; host++)
        count += machines[host].runs;
    return count;
}

static void rig_close(Rig *rig) {
    farm_close(rig->farm);
    for (int host = 1; host <= rig->hosts; host++) {
        machines[host].adding_held = false;
        pthread_join(machines[host].thread, NULL);
        close(machines[host].stream);
    }
    ledger_close(rig->ledger);
    blob_release(rig->blob);
    buffer_free(&rig->log);
    pthread_mutex_destroy(&rig->mutex);
    free(rig);
}

// Jobs have the same name unless a test changes it, and so find the last one's results stored.
static ActiveJob *submit(Rig *rig, uint32_t tasks) {
    return farm_submit(rig->farm, &(JobPlan){
                                      .name = rig->name,
                                      .kind = KINDS[MANAGER][0],
                                      .spec = reader_of(&rig->task_mib, sizeof rig->task_mib),
                                      .blobs = &rig->blob,
                                      .blob_count = 1,
                                      .shape = {tasks, 0, 1, true, true},
                                      .max_result_bytes = sizeof(uint32_t),
                                      .hooks = {put_input, check_result, .context = rig},
                                      .features = 1,
                                      .max_input_bytes = 10 * (size_t)INPUT,
                                      .max_sum_bytes = sizeof(uint32_t[WORDS]),
                                  });
}

// Lets no task finish before every one is running, so that each thread has had its turn.
static ActiveJob *submit_together(Rig *rig, uint32_t tasks) {
    hold_all(true);
    ActiveJob *job = submit(rig, tasks);
    AWAIT(count_running() >= (int)tasks);
    hold_all(false);
    return job;
}

// Returns how many sums there were.
static size_t assert_adds_up(Rig *rig, ActiveJob *job, uint32_t tasks) {
    Error error;
    JobOutcome outcome;
    ASSERT_OK(farm_wait(rig->farm, job, (Progress){0}, &outcome, &error));
    ck_assert(outcome.tasks == tasks && farm_job_stored(job) == 0);
    uint32_t(*words)[WORDS] = memory_new(3, sizeof *words);
    for (uint32_t i = 0; i < tasks; i++) {
        Buffer input = {0};
        put_input(rig, i, &input);
        draw_words(reader_of(input.data, input.size), words[0]);
        add_into(words[1], reader_of(words[0], sizeof *words));
        buffer_free(&input);
    }
    size_t count;
    Blob *const *sums = farm_job_sums(job, &count);
    for (size_t i = 0; i < count; i++)
        add_into(words[2], blob_bytes(sums[i]));
    ck_assert(memcmp(words[1], words[2], sizeof *words) == 0);
    free(words);
    farm_release(rig->farm, job);
    return count;
}

static JobOutcome assert_fails(Rig *rig, ActiveJob *job, ErrorKind kind, const char *text) {
    Error error;
    JobOutcome outcome;
    ASSERT_FAILS(farm_wait(rig->farm, job, (Progress){0}, &outcome, &error), kind, text);
    farm_release(rig->farm, job);
    return outcome;
}

static void assert_only_caught(Rig *rig, int culprit, const char *cause) {
    for (int host = 1; host <= rig->hosts; host++)
        ck_assert_str_eq(report_of(rig, host).state, host == culprit ? "set aside" : "ready");
    ck_assert_msg(strstr(report_of(rig, culprit).last_error, cause), "%s",
                  report_of(rig, culprit).last_error);
    ck_assert_uint_eq(farm_caught(rig->farm), 1);
}

START_TEST(each_host_gets_its_share_and_sends_one_sum) {
    Rig *rig = rig_open(3, 8, 0);
    ck_assert_uint_eq(assert_adds_up(rig, submit_together(rig, 6), 6), 3);
    for (int host = 1; host <= 3; host++) {
        ck_assert(machines[host].most_open >= 2 && machines[host].adds == 1);
        ck_assert(report_of(rig, host).games == 0 && report_of(rig, host).games_per_second == 0);
    }
    assert_adds_up(rig, submit(rig, 6), 6);
    rig_close(rig);
}
END_TEST

START_TEST(a_host_with_many_tasks_sends_sums_as_it_goes) {
    Rig *rig = rig_open(1, 1, 0);
    ck_assert_uint_eq(assert_adds_up(rig, submit(rig, 19), 19), 3);
    ck_assert_int_eq(machines[1].adds, 2); // the last is a single addend
    rig_close(rig);
}
END_TEST

START_TEST(threads_hand_over_their_addends_as_they_are) {
    Error error;
    Rig *rig = rig_open(0, 0, 1);
    ASSERT_OK(farm_add_threads(rig->farm, 2, &error));
    ck_assert_uint_eq(assert_adds_up(rig, submit(rig, 5), 5), 5);
    ck_assert(machines[MANAGER].adds == 0 && machines[MANAGER].runs == 5);
    rig_close(rig);
}
END_TEST

START_TEST(inputs_may_have_any_size_up_to_the_limit) {
    Rig *rig = rig_open(1, 2, 0);
    const size_t sizes[] = {0, CHUNK_BYTES, 10 * (size_t)INPUT};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        rig->input_bytes = sizes[i];
        farm_release(rig->farm, submit(rig, 3));
        assert_adds_up(rig, submit(rig, 3), 3);
    }
    rig->input_bytes++;
    assert_fails(rig, submit(rig, 3), ERROR_INPUT, "input of draw 1 is over the limit of 3000010");
    ck_assert_int_eq(report_of(rig, 1).failures, 0);
    rig_close(rig);
}
END_TEST

// With one thread a host sends its addend as it is, and with two it adds.
START_TEST(a_host_with_a_bad_addend_is_named_and_its_tasks_are_done_again) {
    Fault fault = (Fault[]){WRONG_ADDEND, HUGE_ADDEND, LONG_ADDEND}[_i / 2];
    uint32_t threads = 1 + (uint32_t)_i % 2;
    Rig *rig = rig_open(2, (int)threads, 0);
    machines[2].fault = fault;
    assert_adds_up(rig, submit_together(rig, 2 * threads), 2 * threads);
    assert_only_caught(rig, 2, "its sum for job is wrong");
    rig_close(rig);
}
END_TEST

START_TEST(an_audit_finds_wrong_work_even_after_its_sum_has_come) {
    Rig *rig = rig_open(2, 1, 100);
    machines[1].fault = WRONG_WORK;
    machines[MANAGER].held = true;
    ActiveJob *job = submit_together(rig, 2);
    AWAIT(machines[1].runs > 0 && machines[MANAGER].running > 0);
    clock_sleep(0.05);
    machines[MANAGER].held = false;
    assert_adds_up(rig, job, 2);
    assert_only_caught(rig, 1, "its draw 1 differs from a replay");
    rig_close(rig);
}
END_TEST

START_TEST(a_job_that_has_ended_unseen_is_done_afresh_after_a_catch) {
    Error error;
    Rig *rig = rig_open(2, 1, 0);
    rig->name = "early";
    machines[2].fault = WRONG_WORK;
    ActiveJob *early = submit_together(rig, 2);
    ASSERT_OK(farm_wait(rig->farm, early, (Progress){0}, &(JobOutcome){0}, &error));
    rig->name = "job";
    machines[2].fault = WRONG_ADDEND;
    assert_adds_up(rig, submit_together(rig, 2), 2);
    assert_only_caught(rig, 2, "its sum for job is wrong");
    assert_adds_up(rig, early, 2);
    rig_close(rig);
}
END_TEST

START_TEST(every_host_is_audited_in_time_and_the_manager_seldom_replays) {
    enum { JOBS = 25, TASKS = 4 };
    Rig *rig = rig_open(TASKS, 1, 100);
    rig->input_bytes = 1;
    for (int i = 0; i < JOBS; i++) {
        assert_adds_up(rig, submit_together(rig, TASKS), TASKS);
        if (i == 0)
            ck_assert_int_eq(machines[MANAGER].runs, 1);
    }
    // Under load, a few tasks may be copied, and audits may come back because they are overdue.
    ck_assert_int_le(machines[MANAGER].runs, 3);
    ck_assert_int_ge(count_runs(), JOBS * TASKS + TASKS);
    ck_assert_int_le(count_runs(), JOBS * TASKS + TASKS + 10);
    rig_close(rig);
}
END_TEST

// Whether the author or its auditor is the quicker.
START_TEST(an_audit_runs_beside_its_task) {
    Rig *rig = rig_open(1, 2, 100);
    assert_adds_up(rig, submit(rig, 1), 1);
    rig_add_host(rig, 1, 0, NULL);
    machines[2].fault = WRONG_WORK;
    hold_all(true);
    ActiveJob *job = submit(rig, 2);
    AWAIT(count_running() == 3);
    machines[1 + _i].held = false;
    AWAIT(machines[1 + _i].running == 0);
    hold_all(false);
    assert_adds_up(rig, job, 2);
    if (_i == 1 || farm_caught(rig->farm) > 0) // an author that is too late is not waited for
        assert_only_caught(rig, 2, "its draw 2 differs from a replay");
    rig_close(rig);
}
END_TEST

START_TEST(a_holder_that_is_lost_or_stalls_costs_only_its_own_tasks) {
    Rig *rig = rig_open(2, 2, 0);
    machines[2].adding_held = true;
    ActiveJob *job = submit_together(rig, 4);
    AWAIT(machines[2].adds > 0);
    if (_i)
        shutdown(machines[2].stream, SHUT_RDWR);
    assert_adds_up(rig, job, 4);
    ck_assert(machines[1].runs == 4 && farm_caught(rig->farm) == 0);
    ck_assert_int_eq(count_in_log(rig, "host 2: its sum is late"), !_i);
    rig_close(rig);
}
END_TEST

START_TEST(a_task_that_hangs_is_copied) {
    Rig *rig = rig_open(2, 1, 0);
    machines[2].held = true;
    assert_adds_up(rig, submit(rig, 2), 2);
    ck_assert(machines[1].runs == 2 && report_of(rig, 2).failures == 0);
    rig_close(rig);
}
END_TEST

START_TEST(addends_that_never_come_fail_the_job) {
    Rig *rig = rig_open(1, 1, 0);
    machines[1].fault = NO_ADDEND;
    assert_fails(rig, submit(rig, 1), ERROR_SYSTEM, "lost 16 times: host 1: it does not hold");
    rig_close(rig);
}
END_TEST

START_TEST(a_host_runs_only_the_tasks_that_it_has_memory_for) {
    Rig *rig = rig_open(0, 0, 0);
    rig->task_mib = TASK_MIB;
    rig_add_host(rig, 4, TASK_MIB, NULL);
    const char *reason = "it has 1000 MiB of memory, and needs 1140 MiB for a draw";
    ck_assert(assert_fails(rig, submit(rig, 8), ERROR_SYSTEM, reason).was_declined);
    rig_add_host(rig, 4, 3 * (uint64_t)TASK_MIB, NULL);
    assert_adds_up(rig, submit(rig, 20), 20);
    ck_assert(machines[1].most_open == 0 && report_of(rig, 1).weight_bytes == 0);
    ck_assert_int_le(machines[2].most_open, 2);
    ck_assert(count_in_log(rig, reason) == 1 && count_in_log(rig, "\n") == 1);
    rig->task_mib = 1;
    assert_adds_up(rig, submit_together(rig, 8), 8);
    rig_close(rig);
}
END_TEST

static Rig *rig_open_network(int hosts) {
    Rig *rig = rig_open(0, 0, 0);
    while (rig->hosts < hosts)
        rig_add_host(rig, 1, 0, "127.0.0.1");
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
    Rig *rig = rig_open_network(_i);
    REPEAT_UNTIL(run_on_all(rig) == (size_t)(_i + MAX_SUM_PARTS - 1) / MAX_SUM_PARTS);
    ck_assert_int_eq(count_in_log(rig, "adding sums"), 0);
    ck_assert_int_eq(machines[MANAGER].adds, 0);
    rig_close(rig);
}
END_TEST

START_TEST(a_network_goes_on_without_a_host_that_hangs) {
    Rig *rig = rig_open_network(3);
    hold_all(true);
    ActiveJob *job = submit(rig, 3);
    AWAIT(count_running() == 3);
    machines[1].held = machines[2].held = false;
    assert_adds_up(rig, job, 3);
    ck_assert_int_eq(machines[3].runs, 0);
    rig_close(rig);
}
END_TEST

// Each host takes a turn, so the culprit is once the one that adds and once one that serves.
START_TEST(the_host_that_spoils_a_shared_sum_is_found_from_its_parts) {
    Rig *rig = rig_open_network(3);
    int culprit = 1 + _i % 3;
    machines[culprit].fault = _i < 3 ? WRONG_ADDEND : HUGE_ADDEND;
    run_on_all(rig);
    assert_only_caught(rig, culprit, "its sum for job is wrong");
    rig_close(rig);
}
END_TEST

static int find_adder(void) {
    int host = HOSTS;
    while (host > 0 && machines[host].adds == 0)
        host--;
    return host;
}

START_TEST(a_host_that_adds_others_sums_wrongly_costs_only_its_own_task) {
    Rig *rig = rig_open_network(3);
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
    rig_close(rig);
}
END_TEST

START_TEST(the_parts_are_uploaded_if_the_host_that_adds_is_lost_or_stalls) {
    Rig *rig = rig_open_network(2);
    machines[1].adding_held = machines[2].adding_held = true;
    if (_i) {
        ActiveJob *job = submit_together(rig, 2);
        for (int i = 0; i < 1000 && !find_adder(); i++)
            clock_sleep(0.001);
        shutdown(machines[MAX(find_adder(), 1)].stream, SHUT_RDWR);
        assert_adds_up(rig, job, 2);
    } else {
        REPEAT_UNTIL(run_on_all(rig) == 2 && count_in_log(rig, "it took too long; fetching") == 1);
    }
    ck_assert_uint_eq(farm_caught(rig->farm), 0);
    rig_close(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, hosts_of_a_network_add_their_sums_on_the_way, 2, HOSTS + 1);
    tcase_add_test(tests, a_network_goes_on_without_a_host_that_hangs);
    tcase_add_loop_test(tests, the_host_that_spoils_a_shared_sum_is_found_from_its_parts, 0, 6);
    tcase_add_test(tests, a_host_that_adds_others_sums_wrongly_costs_only_its_own_task);
    tcase_add_loop_test(tests, the_parts_are_uploaded_if_the_host_that_adds_is_lost_or_stalls, 0,
                        2);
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
    tcase_add_test(tests, a_task_that_hangs_is_copied);
    tcase_add_test(tests, addends_that_never_come_fail_the_job);
    tcase_add_test(tests, a_host_runs_only_the_tasks_that_it_has_memory_for);
}
