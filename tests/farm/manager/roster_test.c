#include "farm/manager/roster.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "tests/support/suite.h"

static int come_and_play(Roster *roster, const char *name) {
    int worker = roster_connect(roster, name);
    roster_add_games(roster, worker, 3, 1);
    return worker;
}

static void go(Roster *roster, int worker, WorkerState state) {
    roster_set_state(roster, worker, state, &(Error){ERROR_SYSTEM, "it left"});
    roster_disconnect(roster, worker);
}

START_TEST(those_long_gone_are_forgotten_but_not_their_games) {
    enum { VISITORS = 10 * ROSTER_KEPT };
    Roster *roster = roster_new((Log){0});
    int stayer = come_and_play(roster, "stayer"), worker, heir, highest = 0;
    go(roster, come_and_play(roster, "liar"), WORKER_SET_ASIDE);
    for (int i = 0; i < VISITORS; i++) {
        char name[32];
        snprintf(name, sizeof name, "visitor %d", i);
        worker = come_and_play(roster, name);
        highest = MAX(highest, worker);
        go(roster, worker, WORKER_LOST);
        ck_assert(!roster_forget(roster, 3600, &worker, &heir));
        ck_assert(roster_forget(roster, -1, &worker, &heir) == (i >= ROSTER_KEPT));
    }
    ck_assert_int_le(highest, ROSTER_KEPT + 3);
    ck_assert_str_eq(roster_report(roster, stayer).name, "stayer");
    ck_assert_int_eq(roster_state_of(roster, "liar"), WORKER_SET_ASIDE);
    ck_assert_int_eq(roster_report(roster, heir).failures, VISITORS - ROSTER_KEPT);
    size_t count;
    uint64_t games = 0;
    WorkerReport *reports = roster_reports(roster, &count);
    for (size_t i = 0; i < count; i++)
        games += reports[i].games;
    ck_assert_uint_eq(count, ROSTER_KEPT + 3);
    ck_assert_uint_eq(games, 3 * (uint64_t)(VISITORS + 2));
    free(reports);
    roster_free(roster);
}
END_TEST

START_TEST(a_removed_worker_has_not_failed_and_is_not_usable) {
    Roster *roster = roster_new((Log){0});
    int worker = come_and_play(roster, "box");
    roster_remove(roster, "box");
    go(roster, worker, WORKER_LOST);
    WorkerReport report = roster_report(roster, worker);
    ck_assert_str_eq(roster_state_name(report.state), "removed");
    ck_assert(report.failures == 0 && report.games == 3);
    ck_assert(roster_usable(roster) == 0 && !roster_is_spent(roster));
    Error failure = roster_last_failure(roster);
    assert_error(&failure, ERROR_SYSTEM, "box was removed");
    roster_readmit(roster, "box");
    roster_tell(roster, "box", WORKER_READY, NULL);
    ck_assert_str_eq(roster_report(roster, worker).state, "ready");
    ck_assert_uint_eq(roster_usable(roster), 1);
    roster_free(roster);
}
END_TEST

START_TEST(only_a_caught_worker_is_still_set_aside_on_its_return) {
    Roster *roster = roster_new((Log){0});
    static const char *const NAMES[] = {"locked", "liar", "found out later"};
    int workers[COUNT_OF(NAMES)];
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        workers[i] = come_and_play(roster, NAMES[i]);
    roster_remove(roster, NAMES[2]);
    roster_set_caught(roster, workers[1]);
    roster_set_caught(roster, workers[2]);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        go(roster, workers[i], WORKER_SET_ASIDE);
        roster_remove(roster, NAMES[i]);
        roster_readmit(roster, NAMES[i]);
        roster_tell(roster, NAMES[i], WORKER_CONNECTING, NULL);
        ck_assert_str_eq(roster_report(roster, workers[i]).state, i ? "set aside" : "connecting");
        ck_assert(roster_is_caught(roster, NAMES[i]) == (i > 0));
    }
    ck_assert(roster_usable(roster) == 1 && !roster_is_spent(roster));
    roster_free(roster);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_removed_worker_has_not_failed_and_is_not_usable);
    tcase_add_test(tests, only_a_caught_worker_is_still_set_aside_on_its_return);
    tcase_add_test(tests, those_long_gone_are_forgotten_but_not_their_games);
}
