#include "base/thread_pool.h"

#include <time.h>

#include "base/clock.h"
#include "tests/support/suite.h"

enum { TASKS = 4 };

static const double TASK_SECONDS = 0.04;

static double clock_thread_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

// Leaves the CPU time that it took in its place of `used`.
static void work_and_sleep(void *used, int index) {
    double started = clock_thread_seconds();
    while (clock_thread_seconds() - started < TASK_SECONDS)
        continue;
    clock_sleep(2 * TASK_SECONDS);
    ((double *)used)[index] = clock_thread_seconds() - started;
}

START_TEST(cpu_time_is_that_of_the_work_with_any_number_of_threads) {
    static const int THREADS[] = {1, 3, 16};
    ThreadPool *pool = thread_pool_new(THREADS[_i], &(Error){0});
    double used[TASKS] = {0}, work = 0;
    thread_pool_run(pool, TASKS, work_and_sleep, used); // which must not count
    thread_pool_start_timing(pool);
    thread_pool_run(pool, TASKS, work_and_sleep, used);
    double counted = thread_pool_cpu_seconds(pool);
    thread_pool_free(pool);
    for (int i = 0; i < TASKS; i++)
        work += used[i];
    ck_assert_double_ge(counted, 0.99 * work);
    ck_assert_double_lt(counted, 1.5 * work);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, cpu_time_is_that_of_the_work_with_any_number_of_threads, 0, 3);
}
