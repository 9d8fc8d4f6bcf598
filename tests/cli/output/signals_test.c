#include "cli/output/signals.h"

#include <signal.h>

#include "base/clock.h"
#include "tests/support/suite.h"

START_TEST(one_request_sets_the_flag) {
    const atomic_bool *stop = signals_install();
    raise(SIGPIPE);
    raise(SIGXFSZ);
    ck_assert(!*stop);
    raise(_i ? SIGINT : SIGTERM);
    ck_assert(*stop);
}
END_TEST

START_TEST(a_later_request_ends_the_process) {
    signals_install();
    raise(SIGINT);
    clock_sleep(0.15); // past the time in which a repeat counts as the same request
    raise(SIGINT);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_request_sets_the_flag, 0, 2);
    tcase_add_exit_test(tests, a_later_request_ends_the_process, EXIT_INTERRUPTED);
}
