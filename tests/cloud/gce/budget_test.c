#include <math.h>

#include "base/random.h"
#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/machine_type.h"
#include "farm/ledger/bill.h"
#include "tests/support/suite.h"

enum { MOST_PLACES = 12 };

static double cost_until(const FleetPlaces *places, double horizon) {
    double cost = 0;
    for (size_t i = 0; i < places->count; i++) {
        double start = fmax(places->now, places->ends[i] - places->lead);
        cost += horizon - places->ends[i] < 30 ? 0 : (horizon - start + 150) * places->price / 3600;
    }
    return cost;
}

START_TEST(the_horizon_is_the_latest_that_the_money_pays_for) {
    Random random = {7};
    for (int trial = 0; trial < 500; trial++) {
        double ends[MOST_PLACES];
        FleetPlaces places = {ends, 1 + (size_t)trial % MOST_PLACES, 1.7e9, 120,
                              0.01 + random_unit(&random)};
        for (size_t i = 0; i < places.count; i++)
            ends[i] = places.now + fmax(0, 9000 * random_unit(&random) - 3000);
        double money = 3 * random_unit(&random);
        double horizon = budget_horizon(&places, money);
        ck_assert_double_le(cost_until(&places, horizon), money + 1e-12);
        ck_assert_double_gt(cost_until(&places, horizon + 0.01), money);
    }
}

START_TEST(a_rental_counts_for_a_minute_at_least_and_its_lifetime_at_most) {
    Rental rental = {.price = 3600, .began = 1000, .seconds = 500, .ended = NAN};
    static const double CASES[][2] = {
        {999, 0}, {1001, 60}, {1200, 200}, {9999, 500}, {INFINITY, 500}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        ck_assert_double_eq_tol(rental_spending(&rental, CASES[i][0]).cost, CASES[i][1], 1e-9);
    rental_end(&rental, 1100);
    rental_end(&rental, 1300);
    ck_assert_double_eq_tol(rental_spending(&rental, INFINITY).cost, 100, 1e-9);
}

START_TEST(host_keys_are_asked_for_at_most_ten_times_in_any_minute) {
    for (int answered_from = 0; answered_from < 20; answered_from++) {
        KeyQueries queries = {0};
        double times[40];
        for (int i = 0; i < 40; i++) {
            times[i] = queries.next;
            key_queries_note(&queries, i >= answered_from, times[i]);
            ck_assert(i < 10 || times[i] - times[i - 10] > 60);
        }
    }
}

START_TEST(a_machine_types_name_tells_its_cores) {
    static const struct {
        const char *name, *series;
        int cores;
        bool is_arm;
    } CASES[] = {{"e2-medium", "e2", 2, false},         {"c3-standard-8-lssd", "c3", 8, false},
                 {"n2-custom-8-16384", "n2", 8, false}, {"custom-4-4096", "n1", 4, false},
                 {"a2-highgpu-1g", "a2", 0, false},     {"c4a-highcpu-72", "c4a", 72, true},
                 {"c4d-highcpu-384", "c4d", 384, false}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        MachineType type = machine_type_of(CASES[i].name);
        ck_assert_str_eq(type.series.text, CASES[i].series);
        ck_assert_int_eq(type.cores, CASES[i].cores);
        ck_assert(type.is_arm == CASES[i].is_arm);
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_horizon_is_the_latest_that_the_money_pays_for);
    tcase_add_test(tests, a_rental_counts_for_a_minute_at_least_and_its_lifetime_at_most);
    tcase_add_test(tests, host_keys_are_asked_for_at_most_ten_times_in_any_minute);
    tcase_add_test(tests, a_machine_types_name_tells_its_cores);
}
