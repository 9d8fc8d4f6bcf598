#include "base/process/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "tests/support/suite.h"

// Prints its own number and that of a child, and waits.
static const char FAMILY[] = "sh -c 'sleep 600 & echo $$; echo $!; wait'";

static Wait within(double seconds) {
    return (Wait){.deadline = clock_seconds() + seconds};
}

static Process *start(const char *command) {
    Error error;
    Process *process = process_start(command, &error);
    ASSERT_OK(process != NULL);
    return process;
}

static void expect_line(Process *process, Wait wait, ProcessStatus status, const char *text) {
    Buffer line = {0};
    ck_assert_int_eq(process_read_line(process, &line, 8, wait), status);
    ck_assert_str_eq(buffer_text(&line), text);
    buffer_free(&line);
}

static void expect_end(Process *process, const char *text) {
    expect_line(process, within(60), PROCESS_CLOSED, "");
    Buffer end = {0};
    process_describe_end(process, &end);
    ck_assert_str_eq(buffer_text(&end), text);
    buffer_free(&end);
}

static void read_family(Process *process, long *pids) {
    Buffer line = {0};
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(process_read_line(process, &line, 20, within(60)), PROCESS_OK);
        pids[i] = strtol(buffer_text(&line), NULL, 10);
    }
    buffer_free(&line);
}

// A zombie has no program.
static bool is_running(long pid) {
    return path_exists(path_format("/proc/%ld/exe", pid).text);
}

static void expect_family_to_die(const long *pids) {
    for (Wait wait = within(60); is_running(pids[0]) || is_running(pids[1]); clock_sleep(0.005))
        ck_assert(clock_seconds() < wait.deadline);
}

START_TEST(reads_lines_with_any_ending) {
    Process *process = start("printf '12345678\\r\\n\\nb\\nlast'");
    expect_line(process, within(60), PROCESS_OK, "12345678");
    expect_line(process, within(60), PROCESS_OK, "");
    expect_line(process, within(60), PROCESS_OK, "b");
    expect_line(process, within(60), PROCESS_OK, "last");
    expect_end(process, "exited with code 0");
    process_close(process, 0);
}
END_TEST

START_TEST(says_why_a_program_cannot_start) {
    Error error;
    ASSERT_FAILS(process_start("/no/such/engine -l 3", &error), ERROR_INPUT,
                 "cannot start '/no/such/engine': No such file");
    const char *path = scratch_file("text", "\1\2\3", 3);
    ASSERT_FAILS(process_start(path, &error), ERROR_INPUT, "Permission denied");
    ck_assert_int_eq(chmod(path, 0700), 0);
    ASSERT_FAILS(process_start(path, &error), ERROR_INPUT, "Exec format error");
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}
END_TEST

START_TEST(waits_end_on_time_or_on_request_and_lose_nothing) {
    Process *process = start("cat");
    ck_assert_int_eq(process_write(process, "a\nb", 3, within(60)), PROCESS_OK);
    expect_line(process, within(60), PROCESS_OK, "a");
    expect_line(process, within(0.05), PROCESS_TIMED_OUT, "b");
    atomic_bool stop = true;
    expect_line(process, (Wait){.deadline = clock_seconds() + 600, .stop = &stop}, PROCESS_STOPPED,
                "b");
    ck_assert_int_eq(process_write(process, "c\n", 2, within(60)), PROCESS_OK);
    expect_line(process, within(60), PROCESS_OK, "bc");
    process_close(process, 60);
}
END_TEST

START_TEST(an_endless_line_is_refused) {
    Process *process = start("sh -c 'tr \"\\0\" x </dev/zero'");
    expect_line(process, within(60), PROCESS_TOO_LONG, "xxxxxxxx");
    process_close(process, 0);
}
END_TEST

START_TEST(a_flood_of_errors_is_drained_and_its_tail_kept) {
    Process *process = start("sh -c 'seq 100000 >&2; exit 3'");
    expect_end(process, "exited with code 3");
    const Buffer *tail = process_error_tail(process);
    ck_assert_uint_le(tail->size, 2048);
    ck_assert_ptr_nonnull(strstr(buffer_text(tail), "99999\n100000\n"));
    process_close(process, 0);
}
END_TEST

START_TEST(a_death_is_seen_while_a_grandchild_holds_the_pipe) {
    Process *process = start("sh -c 'sleep 600 & kill -KILL $$'");
    expect_end(process, "was killed by signal 9 (Killed)");
    process_close(process, 0);
}
END_TEST

START_TEST(large_writes_neither_deadlock_nor_raise_sigpipe) {
    enum { SIZE = 500000 };
    uint8_t *bytes = memory_new(SIZE, 1);
    for (int i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)(i % 251);
    Process *echo = start("cat"), *deaf = start("sleep 600"), *gone = start("true");
    ck_assert_int_eq(process_write(echo, bytes, SIZE, within(60)), PROCESS_OK);
    Buffer back = {0};
    while (back.size < SIZE)
        ck_assert_int_eq(process_read(echo, &back, within(60)), PROCESS_OK);
    ck_assert_mem_eq(back.data, bytes, SIZE);
    ck_assert_int_eq(process_write(deaf, bytes, SIZE, within(0.05)), PROCESS_TIMED_OUT);
    expect_end(gone, "exited with code 0");
    ck_assert_int_eq(process_write(gone, bytes, SIZE, within(60)), PROCESS_CLOSED);
    process_close(echo, 0);
    process_close(deaf, 0);
    process_close(gone, 0);
    buffer_free(&back);
    free(bytes);
}
END_TEST

START_TEST(inherits_no_descriptor_and_no_ignored_signal) {
    int descriptor = open("/dev/null", O_RDONLY);
    ck_assert_int_eq(dup2(descriptor, 77), 77);
    signal(SIGTERM, SIG_IGN);
    Process *process = start("sh -c 'test -e /proc/$$/fd/77 && echo leaked; kill -TERM $$'");
    expect_end(process, "was killed by signal 15 (Terminated)");
    process_close(process, 0);
}
END_TEST

START_TEST(closing_kills_grandchildren) {
    // timeout(1) moves to a process group of its own.
    Process *process = start(path_format("%s %s", _i ? "timeout 600" : "", FAMILY).text);
    long pids[2];
    read_family(process, pids);
    ck_assert(is_running(pids[0]));
    process_close(process, 0.01);
    expect_family_to_die(pids);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}
END_TEST

START_TEST(nothing_outlives_a_killed_parent) {
    int ends[2];
    long pids[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t parent = fork();
    if (parent == 0) {
        read_family(start(path_format("%s %s", _i ? "timeout 600" : "", FAMILY).text), pids);
        ck_assert_int_eq(write(ends[1], pids, sizeof pids), sizeof pids);
        raise(SIGKILL);
    }
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], pids, sizeof pids), sizeof pids);
    ck_assert_int_eq(waitpid(parent, NULL, 0), parent);
    expect_family_to_die(pids);
}
END_TEST

static void *start_cat(void *unused) {
    (void)unused;
    Error error;
    return process_start("cat", &error);
}

START_TEST(children_start_at_once_and_outlive_their_threads) {
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, start_cat, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *process;
        pthread_join(threads[i], &process);
        ck_assert_ptr_nonnull(process);
        ck_assert_int_eq(process_write(process, "alive\n", 6, within(60)), PROCESS_OK);
        expect_line(process, within(60), PROCESS_OK, "alive");
        process_close(process, 60);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, reads_lines_with_any_ending);
    tcase_add_test(tests, says_why_a_program_cannot_start);
    tcase_add_test(tests, waits_end_on_time_or_on_request_and_lose_nothing);
    tcase_add_test(tests, an_endless_line_is_refused);
    tcase_add_test(tests, a_flood_of_errors_is_drained_and_its_tail_kept);
    tcase_add_test(tests, a_death_is_seen_while_a_grandchild_holds_the_pipe);
    tcase_add_test(tests, large_writes_neither_deadlock_nor_raise_sigpipe);
    tcase_add_test(tests, inherits_no_descriptor_and_no_ignored_signal);
    tcase_add_loop_test(tests, closing_kills_grandchildren, 0, 2);
    tcase_add_loop_test(tests, nothing_outlives_a_killed_parent, 0, 2);
    tcase_add_test(tests, children_start_at_once_and_outlive_their_threads);
}
