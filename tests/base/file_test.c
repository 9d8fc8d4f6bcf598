#include "base/file.h"

#include <sys/stat.h>

#include "tests/support/suite.h"

static void assert_holds(const char *path, const char *text) {
    Error error;
    Buffer contents = {0};
    ASSERT_OK(file_read(path, 3, &contents, &error));
    ck_assert_str_eq(buffer_text(&contents), text);
    buffer_free(&contents);
}

START_TEST(the_old_file_stays_until_the_commit) {
    Error error;
    AtomicFile file;
    const char *path = scratch_file("a", "old", 3);
    ck_assert_int_eq(chmod(path, 0604), 0);
    ASSERT_OK(atomic_file_open(&file, path, &error));
    Path partial = file.partial;
    fputs("new", file.stream);
    fflush(file.stream);
    assert_holds(path, "old");
    if (_i)
        ASSERT_OK(atomic_file_commit(&file, &error));
    atomic_file_discard(&file);
    assert_holds(path, _i ? "new" : "old");
    ck_assert(!path_exists(partial.text));
    struct stat info;
    ck_assert(stat(path, &info) == 0 && (info.st_mode & 0777) == 0604);
}
END_TEST

START_TEST(failures_name_their_cause) {
    Error error;
    Buffer contents = {0};
    ASSERT_FAILS(file_read(scratch_file("a", "four", 4), 3, &contents, &error), ERROR_INPUT,
                 "limit of 3");
    ASSERT_FAILS(file_read(scratch_path("none"), 3, &contents, &error), ERROR_INPUT,
                 "No such file");
    ASSERT_FAILS(file_write("/dev/full", "x", 1, &error), ERROR_SYSTEM, "No space");
    ASSERT_FAILS(folder_make(scratch_path("a"), &error), ERROR_INPUT, "Not a directory");
    buffer_free(&contents);
}
END_TEST

START_TEST(folders_come_with_their_parents) {
    Error error;
    ASSERT_OK(folder_make(scratch_path("a/b/c"), &error));
    ASSERT_OK(folder_make(scratch_path("a/b"), &error));
    ck_assert(path_is_folder(scratch_path("a/b/c")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_old_file_stays_until_the_commit, 0, 2);
    tcase_add_test(tests, failures_name_their_cause);
    tcase_add_test(tests, folders_come_with_their_parents);
}
