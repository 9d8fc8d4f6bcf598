#include "engine/openings/balanced_openings.h"

#include <stdlib.h>
#include <string.h>

#include "engine/endgame/solver.h"
#include "tests/support/suite.h"

static Openings make(OpeningRecipe recipe, size_t wanted) {
    Error error;
    Openings openings;
    size_t judged;
    ASSERT_OK(openings_balanced(&recipe, wanted, &openings, &judged, &error));
    return openings;
}

static Openings for_match(int size, size_t wanted, uint64_t seed) {
    Error error;
    Openings openings;
    ASSERT_OK(openings_for_match(size, wanted, seed, NULL, &openings, &error));
    return openings;
}

static int compare_boards(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Board));
}

static void assert_distinct_and_unfinished(const Openings *openings) {
    Board *boards = calloc(openings->count, sizeof(Board));
    int faults = 0;
    for (size_t i = 0; i < openings->count; i++) {
        faults += position_is_over(&openings->games[i].now);
        boards[i] = board_canonical(openings->games[i].now.board);
    }
    qsort(boards, openings->count, sizeof(Board), compare_boards);
    for (size_t i = 1; i < openings->count; i++)
        faults += board_equal(boards[i - 1], boards[i]);
    ck_assert_int_eq(faults, 0);
    free(boards);
}

static bool starts_with(const Openings *longer, const Openings *shorter) {
    for (size_t i = 0; i < shorter->count; i++) {
        const Game *a = &longer->games[i];
        const Game *b = &shorter->games[i];
        if (a->length != b->length || memcmp(a->moves, b->moves, (size_t)a->length) != 0)
            return false;
    }
    return true;
}

START_TEST(a_longer_list_starts_with_the_shorter_one) {
    int size = 4 + 2 * _i;
    Openings few = for_match(size, 50, 1);
    Openings many = for_match(size, 400, 1);
    Openings other = for_match(size, 50, 2);
    ck_assert(few.count == 50 && many.count == 400);
    ck_assert(starts_with(&many, &few));
    ck_assert(!starts_with(&many, &other));
    assert_distinct_and_unfinished(&many);
    openings_free(&few);
    openings_free(&many);
    openings_free(&other);
}
END_TEST

START_TEST(a_wide_margin_finds_every_position_of_a_length) {
    static const size_t positions[] = {1, 3, 14, 60, 322, 1773};
    Openings all = make((OpeningRecipe){.size = 8, .moves = _i + 1, .margin = 1000}, 5000);
    ck_assert_uint_eq(all.count, positions[_i]);
    assert_distinct_and_unfinished(&all);
    openings_free(&all);
}
END_TEST

START_TEST(the_small_board_gives_all_its_exact_draws) {
    Solver *solver = solver_new(NULL);
    Openings all = openings_generate(4, MAX_OPENINGS, 1);
    size_t draws = 0;
    for (size_t i = 0; i < all.count; i++)
        draws += solver_score(solver, all.games[i].now.board, 4) == 0;
    Openings found = make((OpeningRecipe){.size = 4}, MAX_OPENINGS);
    ck_assert_uint_eq(found.count, draws);
    for (size_t i = 0; i < found.count; i++)
        ck_assert_int_eq(solver_score(solver, found.games[i].now.board, 4), 0);
    openings_free(&all);
    openings_free(&found);
    solver_free(solver);
}
END_TEST

START_TEST(a_match_takes_other_openings_after_the_balanced_ones) {
    Openings balanced =
        make((OpeningRecipe){.size = 4, .margin = openings_usual_margin(4), .seed = 3}, 5000);
    Openings all = for_match(4, 5000, 3);
    ck_assert(balanced.count < 5000 && all.count == 5000);
    ck_assert(starts_with(&all, &balanced));
    assert_distinct_and_unfinished(&all);
    openings_free(&balanced);
    openings_free(&all);
}
END_TEST

START_TEST(it_stops_when_asked) {
    atomic_bool stop = true;
    Error error;
    Openings openings;
    ASSERT_FAILS(openings_for_match(8, MAX_OPENINGS, 1, &stop, &openings, &error),
                 ERROR_INTERRUPTED, "stopped");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_longer_list_starts_with_the_shorter_one, 0, 3);
    tcase_add_loop_test(tests, a_wide_margin_finds_every_position_of_a_length, 0, 6);
    tcase_add_test(tests, the_small_board_gives_all_its_exact_draws);
    tcase_add_test(tests, a_match_takes_other_openings_after_the_balanced_ones);
    tcase_add_test(tests, it_stops_when_asked);
}
