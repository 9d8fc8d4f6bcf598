#include "base/portable_math.h"

#include <math.h>

#include "tests/support/suite.h"

START_TEST(they_agree_with_libm) {
    double worst = 0;
    for (int i = -86000; i <= 86000; i++) {
        float x = (float)i / 1000;
        float power = (float)exp((double)x);
        worst = fmax(worst, fabs(portable_exp(x) / exp((double)x) - 1));
        worst = fmax(worst, fabs(portable_tanh(x) - tanh((double)x)));
        if (i != 0)
            worst = fmax(worst, fabs(portable_log(power) / log((double)power) - 1));
    }
    ck_assert_double_lt(worst, 1e-6);
}
END_TEST

START_TEST(extremes_stay_finite) {
    ck_assert(isfinite(portable_exp(INFINITY)) && portable_exp(-INFINITY) > 0);
    ck_assert_float_eq(portable_exp(0), 1);
    ck_assert_float_eq(portable_log(1), 0);
    ck_assert_float_eq(portable_tanh(-1000), -1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, they_agree_with_libm);
    tcase_add_test(tests, extremes_stay_finite);
}
