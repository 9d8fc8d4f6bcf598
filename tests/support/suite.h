// What every unit test program shares. It defines add_tests(); main() is in suite.c.
#pragma once

#include <check.h>

#include "base/error.h"

void add_tests(TCase *tests);

// 1 under TSan, where add_tests() may leave out long tests that add no use of threads.
#ifndef THREADED_TESTS_ONLY
#define THREADED_TESTS_ONLY 0
#endif

// A path in an empty folder that is removed after the test. Valid until the test ends.
const char *scratch_path(const char *name);

// Writes a scratch file and returns its path.
const char *scratch_file(const char *name, const void *data, size_t size);

// Both need an `Error error` in scope.
#define ASSERT_OK(call) ck_assert_msg((call), "%s", error.message)
#define ASSERT_FAILS(call, expected_kind, expected_text)                                           \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s succeeded", #call);                                             \
        assert_error(&error, expected_kind, expected_text);                                        \
    } while (0)

void assert_error(const Error *error, ErrorKind kind, const char *text);
