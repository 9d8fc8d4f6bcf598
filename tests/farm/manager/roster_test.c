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

void add_tests(TCase *tests) {
    tcase_add_test(tests, those_long_gone_are_forgotten_but_not_their_games);
}
