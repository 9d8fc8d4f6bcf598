#include "base/random.h"

#include "tests/support/suite.h"

START_TEST(it_is_splitmix64) {
    Random random = {0};
    ck_assert_uint_eq(random_u64(&random), 0xe220a8397b1dcdafU);
    ck_assert_uint_eq(random_u64(&random), 0x6e789e6aa1b965f4U);
}
END_TEST

START_TEST(small_keys_give_distinct_streams) {
    int repeats = 0;
    for (uint64_t a = 0; a < 512; a++)
        for (uint64_t b = 0; b < a; b++)
            repeats += random_stream(a / 64, a / 8 % 8, a % 8).state ==
                       random_stream(b / 64, b / 8 % 8, b % 8).state;
    ck_assert_int_eq(repeats, 0);
}
END_TEST

START_TEST(draws_are_even) {
    Random random = {1};
    int counts[6] = {0};
    double sum = 0;
    for (int i = 0; i < 60000; i++) {
        counts[random_below(&random, 6)]++;
        sum += random_unit(&random);
    }
    for (int i = 0; i < 6; i++)
        ck_assert_double_eq_tol(counts[i], 10000, 400);
    ck_assert_double_eq_tol(sum, 30000, 300);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_is_splitmix64);
    tcase_add_test(tests, small_keys_give_distinct_streams);
    tcase_add_test(tests, draws_are_even);
}
