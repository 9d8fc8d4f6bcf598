#include "farm/ledger/ledger.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "farm/ledger/job_games.h"
#include "tests/support/suite.h"

static Ledger *open_ledger(const char *path, DatabaseMode mode) {
    Error error;
    Ledger *ledger = ledger_open(path, mode, &error);
    ASSERT_OK(ledger);
    return ledger;
}

static int64_t open_job(Ledger *ledger, const char *name, const char *identity) {
    Error error;
    int64_t job;
    ASSERT_OK(ledger_open_job(ledger, name, hash_of(identity, strlen(identity)), &job, &error));
    return job;
}

// Odd games come from worker 1, even ones from worker 0.
static bool put_games(Ledger *ledger, int64_t job, uint32_t first, uint32_t end, Error *error) {
    bool ok = database_begin(ledger_database(ledger), error);
    ck_assert(ok);
    for (uint32_t i = first; ok && i < end; i++) {
        uint32_t record[100] = {i};
        StoredResult game = {i, i % 2, {i, 2, {3, 4}}, record, sizeof record};
        ok = ledger_put_result(ledger, job, &game, error);
    }
    return database_end(ledger_database(ledger), ok, error);
}

static bool count_game(void *context, const StoredResult *game, Error *error) {
    (void)error;
    ck_assert(game->size == 400 && memcmp(game->record, &game->index, sizeof game->index) == 0);
    ck_assert(game->cost.simulations == game->index && game->cost.microseconds[1] == 4);
    ++*(int *)context;
    return true;
}

static int count_games(Ledger *ledger, int64_t job) {
    Error error;
    int count = 0;
    ASSERT_OK(ledger_each_stored(ledger, job, 0, MAX_JOB_GAMES, count_game, &count, &error));
    return count;
}

START_TEST(games_stay_until_the_identity_changes) {
    Error error;
    const char *path = scratch_path("ledger");
    Ledger *ledger = open_ledger(path, DATABASE_WRITE);
    ASSERT_OK(put_games(ledger, open_job(ledger, "a", "one"), 0, 600, &error));
    ASSERT_OK(put_games(ledger, open_job(ledger, "b", "one"), 0, 10, &error));
    ledger_close(ledger);

    ledger = open_ledger(path, DATABASE_WRITE);
    int64_t job = open_job(ledger, "a", "one");
    ck_assert_int_eq(count_games(ledger, job), 600);
    ASSERT_OK(ledger_drop_results_of(ledger, 1, &error));
    ck_assert_int_eq(count_games(ledger, job), 300);
    ck_assert_int_eq(count_games(ledger, open_job(ledger, "a", "two")), 0);
    ck_assert_int_eq(count_games(ledger, job), 0);
    ck_assert_int_eq(count_games(ledger, open_job(ledger, "b", "one")), 5);
    ASSERT_FAILS(ledger_each_game(ledger, "a", 1, NULL, NULL, &error), ERROR_SYSTEM, "game 1 of a");
    ledger_close(ledger);
}
END_TEST

START_TEST(a_second_writer_is_refused_and_a_reader_is_not) {
    Error error;
    const char *path = scratch_path("ledger");
    Ledger *writer = open_ledger(path, DATABASE_WRITE);
    ASSERT_FAILS(ledger_open(path, DATABASE_WRITE, &error), ERROR_INPUT, "another manager");
    Ledger *reader = open_ledger(path, DATABASE_READ);
    int64_t job = open_job(writer, "a", "one");
    ASSERT_OK(put_games(writer, job, 0, 5, &error));
    ck_assert_int_eq(count_games(reader, job), 5);
    ledger_close(writer);
    ledger_close(open_ledger(path, DATABASE_WRITE));
    ledger_close(reader);
}
END_TEST

START_TEST(a_later_version_is_refused) {
    Error error;
    const char *path = scratch_path("ledger");
    Ledger *ledger = open_ledger(path, DATABASE_WRITE);
    ASSERT_OK(database_script(ledger_database(ledger), "PRAGMA user_version = 99", &error));
    ledger_close(ledger);
    ASSERT_FAILS(ledger_open(path, DATABASE_WRITE, &error), ERROR_INPUT, "version 99");
    ASSERT_FAILS(ledger_open(path, DATABASE_READ, &error), ERROR_INPUT, "version 99");
}
END_TEST

START_TEST(foreign_files_are_refused_and_left_alone) {
    Error error;
    const char *paths[] = {scratch_file("text", "some notes\n", 11), scratch_path("other")};
    sqlite3 *other;
    ck_assert_int_eq(sqlite3_open(paths[1], &other), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(other, "CREATE TABLE pets (name)", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(other);
    for (int i = 0; i < 2; i++) {
        Buffer before = {0}, after = {0};
        ASSERT_OK(file_read(paths[i], 1 << 20, &before, &error));
        ASSERT_FAILS(ledger_open(paths[i], DATABASE_WRITE, &error), ERROR_INPUT, "not a flipfarm");
        ASSERT_FAILS(ledger_open(paths[i], DATABASE_READ, &error), ERROR_INPUT, "not a flipfarm");
        ASSERT_OK(file_read(paths[i], 1 << 20, &after, &error));
        ck_assert(hash_equal(hash_of(before.data, before.size), hash_of(after.data, after.size)));
        buffer_free(&before);
        buffer_free(&after);
    }
    ASSERT_FAILS(ledger_open(scratch_path("none"), DATABASE_READ, &error), ERROR_INPUT, "No such");
}
END_TEST

START_TEST(a_full_disk_loses_only_the_batch) {
    Error error;
    Ledger *ledger = open_ledger(scratch_path("ledger"), DATABASE_WRITE);
    int64_t job = open_job(ledger, "a", "one");
    ASSERT_OK(put_games(ledger, job, 0, 50, &error));
    ASSERT_OK(database_script(ledger_database(ledger), "PRAGMA max_page_count = 20", &error));
    ASSERT_FAILS(put_games(ledger, job, 50, 5000, &error), ERROR_SYSTEM, "the disk is full");
    ck_assert_int_eq(count_games(ledger, job), 50);
    ASSERT_OK(database_script(ledger_database(ledger), "PRAGMA max_page_count = 9999", &error));
    ASSERT_OK(put_games(ledger, job, 50, 5000, &error));
    ck_assert_int_eq(count_games(ledger, job), 5000);
    ledger_close(ledger);
}
END_TEST

// The games are still in the log, and no file may grow enough to hold the log's index.
START_TEST(a_killed_writer_is_read_without_room_to_write) {
    Error error;
    const char *path = scratch_path("ledger");
    pid_t child = fork();
    if (child == 0) {
        Ledger *ledger = open_ledger(path, DATABASE_WRITE);
        ASSERT_OK(put_games(ledger, open_job(ledger, "a", "one"), 0, 7, &error));
        raise(SIGKILL);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16384, usual.rlim_max});
    Ledger *reader = ledger_open(path, DATABASE_READ, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_OK(reader);
    ck_assert_int_eq(count_games(reader, 1), 7);
    ledger_close(reader);

    Ledger *writer = open_ledger(path, DATABASE_WRITE);
    ck_assert_int_eq(count_games(writer, 1), 7);
    ledger_close(writer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, games_stay_until_the_identity_changes);
    tcase_add_test(tests, a_second_writer_is_refused_and_a_reader_is_not);
    tcase_add_test(tests, a_later_version_is_refused);
    tcase_add_test(tests, foreign_files_are_refused_and_left_alone);
    tcase_add_test(tests, a_full_disk_loses_only_the_batch);
    tcase_add_test(tests, a_killed_writer_is_read_without_room_to_write);
}
