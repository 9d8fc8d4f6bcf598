#include "tests/support/sum_rig.h"

#include <string.h>

#include "base/memory.h"
#include "tests/support/suite.h"

enum { WORDS = 50000, MARK = 1 }; // the word of that number is 0 in every sound addend

Machine machines[MAX_HOSTS + 1];
JobSettings job_settings;

// Word 0 counts the tasks, and the others are drawn from the input. They add modulo 2^32.
static void draw_words(Reader input, uint32_t *words) {
    Hash hash = hash_of(input.data, input.left);
    words[0] = 1;
    for (uint32_t i = 1; i < WORDS; i++)
        words[i] = i % 3 ? 0 : hash.bytes[i % HASH_SIZE] * i;
}

static bool check_words(Reader sum, uint32_t tasks, uint32_t *fingerprint, Error *error) {
    if (sum.left != sizeof(uint32_t[WORDS]) || reader_u32(&sum) != tasks)
        return error_set(error, ERROR_SYSTEM, "it is too large");
    for (*fingerprint = 0; sum.left > 0;)
        *fingerprint += reader_u32(&sum);
    return true;
}

static bool check_on(int machine, Reader sum, uint32_t tasks, uint32_t *fingerprint, Error *error) {
    if (!check_words(sum, tasks, fingerprint, error))
        return false;
    uint32_t head[MARK + 1];
    reader_copy(&sum, head, sizeof head);
    return machine != MANAGER || head[MARK] == 0 || error_set(error, ERROR_SYSTEM, "it is marked");
}

static uint32_t fingerprint_in(Reader result) {
    return reader_u32(&result);
}

static void add_into(uint32_t *words, Reader addend) {
    for (size_t i = 0; i < WORDS; i++)
        words[i] += reader_u32(&addend);
}

static bool add_words(Machine *machine, const Reader *addends, size_t count, Buffer *sum) {
    machine->adds++;
    while (machine->adding_held)
        clock_sleep(0.001);
    uint32_t *words = memory_new(WORDS, sizeof *words);
    for (size_t i = 0; i < count; i++)
        add_into(words, addends[i]);
    machine->marked_adds += words[MARK] != 0;
    words[7] += machine->fault == WRONG_ADDING;
    buffer_put(sum, words, sizeof(uint32_t[WORDS]));
    free(words);
    return true;
}

typedef struct {
    Machine *machine;
    const atomic_bool *stop;
    uint32_t words[WORDS + 1];
} Runner;

static void *open_on(Machine *machine, const TaskSetup *setup) {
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
    runner->words[MARK] += fault == MARKED_ADDEND;
    check_words(addend, 1, &fingerprint, &(Error){0});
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
    Machine *machine = runner->machine;
    uint32_t index;
    for (Reader input; source->next(source->context, &index, &input);) {
        machine->running++;
        while ((machine->held || (machine->most_runs && machine->runs >= machine->most_runs)) &&
               !*runner->stop)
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
    static bool check_##number(Reader spec, Reader sum, uint32_t tasks, uint32_t *fingerprint,     \
                               Error *error) {                                                     \
        (void)spec;                                                                                \
        return check_on(number, sum, tasks, fingerprint, error);                                   \
    }                                                                                              \
    static const Addition ADDITION_##number = {add_##number, check_##number, fingerprint_in};      \
    static const TaskKind KIND_##number = {"words",                                                \
                                           "draw",                                                 \
                                           admit,                                                  \
                                           open_##number,                                          \
                                           run_tasks,                                              \
                                           close_runner,                                           \
                                           &ADDITION_##number,                                     \
                                           .memory = task_memory};

// clang-format off
#define EACH_MACHINE(X)                                                                            \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10)                                        \
    X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20)
// clang-format on
EACH_MACHINE(WORDS_KIND)
#define LIST_KIND(number) {&KIND_##number},
static KindList KINDS[MAX_HOSTS + 1] = {EACH_MACHINE(LIST_KIND)};

Rig *sum_rig_open(int hosts, int threads, int audit_every) {
    for (int i = 0; i <= MAX_HOSTS; i++)
        machines[i] = (Machine){0};
    job_settings = (JobSettings){"job", .input_bytes = USUAL_INPUT_BYTES};
    Rig *rig = rig_open(KINDS, audit_every);
    while (rig->hosts < hosts)
        rig_add_host(rig, threads, 0);
    return rig;
}

void sum_rig_close(Rig *rig) {
    for (int host = 1; host <= rig->hosts; host++)
        machines[host].adding_held = false;
    rig_close(rig);
}

void hold_all(bool held) {
    for (int host = 1; host <= MAX_HOSTS; host++)
        machines[host].held = held;
}

int count_running(void) {
    int count = 0;
    for (int host = 1; host <= MAX_HOSTS; host++)
        count += machines[host].running;
    return count;
}

static void put_input(const void *context, uint32_t index, Buffer *out) {
    size_t size = ((const JobSettings *)context)->input_bytes;
    memset(buffer_extend(out, size), (int)index, size);
}

static bool check_result(const void *context, uint32_t index, Reader result, uint64_t *summary,
                         Error *error) {
    (void)context, (void)index;
    *summary = reader_u32(&result);
    return reader_done(&result) || error_set(error, ERROR_SYSTEM, "it is no fingerprint");
}

ActiveJob *submit(Rig *rig, uint32_t tasks) {
    return farm_submit(rig->farm,
                       &(JobPlan){
                           .name = job_settings.name,
                           .kind = KINDS[MANAGER][0],
                           .spec = reader_of(&job_settings.task_mib, sizeof job_settings.task_mib),
                           .blobs = &rig->blob,
                           .blob_count = 1,
                           .shape = {tasks, 0, 1, true, true},
                           .max_result_bytes = sizeof(uint32_t),
                           .hooks = {put_input, check_result, .context = &job_settings},
                           .features = 1,
                           .max_input_bytes = MOST_INPUT_BYTES,
                           .max_sum_bytes = sizeof(uint32_t[WORDS]),
                       });
}

ActiveJob *submit_together(Rig *rig, uint32_t tasks) {
    hold_all(true);
    ActiveJob *job = submit(rig, tasks);
    AWAIT(count_running() >= (int)tasks);
    hold_all(false);
    return job;
}

size_t assert_adds_up(Rig *rig, ActiveJob *job, uint32_t tasks) {
    Error error;
    JobOutcome outcome;
    ASSERT_OK(farm_wait(rig->farm, job, (Progress){0}, &outcome, &error));
    ck_assert(outcome.tasks == tasks && farm_job_stored(job) == 0);
    uint32_t(*words)[WORDS] = memory_new(3, sizeof *words);
    for (uint32_t i = 0; i < tasks; i++) {
        Buffer input = {0};
        put_input(&job_settings, i, &input);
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
