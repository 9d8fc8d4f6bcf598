#include "engine/openings/openings.h"

#include <string.h>

#include "tests/support/suite.h"

static void assert_distinct(const Openings *openings) {
    int faults = 0;
    for (size_t i = 0; i < openings->count; i++) {
        Board board = board_canonical(openings->games[i].now.board);
        faults += position_is_over(&openings->games[i].now);
        for (size_t k = 0; k < i; k++)
            faults += board_equal(board, board_canonical(openings->games[k].now.board));
    }
    ck_assert_int_eq(faults, 0);
}

static bool read_text(const char *text, size_t wanted, Openings *openings, Error *error) {
    OpeningsFile file = {scratch_file("book.txt", text, strlen(text)), .reading = {.size = 8}};
    return openings_read(&file, wanted, 1, openings, error);
}

START_TEST(generated_ones_are_distinct_short_and_seeded) {
    Openings sets[] = {openings_generate(8, 50, 1), openings_generate(8, 50, 1),
                       openings_generate(8, 50, 2)};
    ck_assert_uint_eq(sets[0].count, 50);
    assert_distinct(&sets[0]);
    int moved = 0;
    for (size_t i = 0; i < 50; i++) {
        ck_assert_int_eq(sets[0].games[i].length, 4);
        ck_assert_mem_eq(sets[0].games[i].moves, sets[1].games[i].moves, 4);
        moved += !board_equal(sets[0].games[i].now.board, sets[2].games[i].now.board);
    }
    ck_assert_int_gt(moved, 40);
    for (int i = 0; i < 3; i++)
        openings_free(&sets[i]);
}
END_TEST

START_TEST(a_small_board_gives_what_it_has) {
    Openings all = openings_generate(4, MAX_OPENINGS, 1);
    Openings most = openings_generate(4, all.count - 1, 2);
    ck_assert_uint_lt(all.count, 60060);
    ck_assert_uint_eq(most.count, all.count - 1);
    openings_free(&all);
    openings_free(&most);
    Openings some = openings_generate(4, 500, 3);
    ck_assert_uint_eq(some.count, 500);
    assert_distinct(&some);
    openings_free(&some);
}
END_TEST

START_TEST(files_may_have_titles_comments_and_repeats) {
    Error error;
    Openings openings;
    ASSERT_OK(
        read_text("My 8x8 openings, 2024\r\n\r\n# three\r\nF5 D6 % first\r\nf5f6\ne6f4\n,,\nf5f4",
                  (size_t)_i, &openings, &error));
    ck_assert_uint_eq(openings.count, _i < 3 ? _i : 3);
    assert_distinct(&openings);
    openings_free(&openings);
}
END_TEST

START_TEST(no_mistyped_line_is_dropped) {
    static const char *const CASES[][2] = {{"f5d7\nf5d6\n", "book.txt:1: move 2, d7"},
                                           {"ff5d6c3\nf5d6\n", "book.txt:1: move 1"},
                                           {"fS\nf5d6\n", "book.txt:1: move 1"},
                                           {"Tiger f5d6c33\nf5d6\n", "book.txt:1: move 4"},
                                           {"f5 oops d6\nf5d6\n", "book.txt:1: move 2"},
                                           {"f5d6\nf5f6\n\noops\n", "book.txt:4: move 1"},
                                           {"e6f4e3f6g5d6e7f5c5\n", "book.txt:1: the game is over"},
                                           {"Openings\n", "holds no openings"}};
    Error error;
    Openings openings;
    ASSERT_FAILS(read_text(CASES[_i][0], 1, &openings, &error), ERROR_INPUT, CASES[_i][1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, generated_ones_are_distinct_short_and_seeded);
    tcase_add_test(tests, a_small_board_gives_what_it_has);
    tcase_add_loop_test(tests, files_may_have_titles_comments_and_repeats, 1, 6);
    tcase_add_loop_test(tests, no_mistyped_line_is_dropped, 0, 8);
}
