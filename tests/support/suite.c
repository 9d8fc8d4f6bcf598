#include "tests/support/suite.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { MAX_SCRATCH_PATHS = 256, TIMEOUT_SECONDS = 300 };

static Path folder;
static Path paths[MAX_SCRATCH_PATHS];
static int path_count;

const char *scratch_path(const char *name) {
    ck_assert_int_lt(path_count, MAX_SCRATCH_PATHS);
    paths[path_count] = path_format("%s/%s", folder.text, name);
    return paths[path_count++].text;
}

const char *scratch_file(const char *name, const void *data, size_t size) {
    Error error;
    const char *path = scratch_path(name);
    ASSERT_OK(file_write(path, data, size, &error));
    return path;
}

void assert_error(const Error *error, ErrorKind kind, const char *text) {
    ck_assert_msg(strstr(error->message, text), "\"%s\" lacks \"%s\"", error->message, text);
    ck_assert_int_eq(error->kind, kind);
}

static void make_scratch(void) {
    folder = path_format("/tmp/flipfarm-test-XXXXXX");
    path_count = 0;
    ck_assert_ptr_nonnull(mkdtemp(folder.text));
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(folder.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, make_scratch, remove_scratch);
    add_tests(tests);

    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
