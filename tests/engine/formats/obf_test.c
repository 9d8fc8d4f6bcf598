#include "engine/formats/obf.h"

#include <string.h>

#include "engine/formats/game_file.h"
#include "tests/support/suite.h"

#define START_4 "-----OX--XO-----"

START_TEST(every_size_and_spelling_gives_the_start) {
    static const char *const LINES[] = {
        START_4 " X;", ".... .o*. .*o. ....\tblack", "\"" START_4 "\",x",
        "--------------OX----XO-------------- X",
        "---------------------------OX------XO--------------------------- *;"};
    Error error;
    ObfRecord record;
    ASSERT_OK(obf_parse(LINES[_i], &record, &error));
    ck_assert_int_eq(record.position.size, _i < 3 ? 4 : 2 * _i);
    ck_assert(board_equal(record.position.board, board_start()));
    ck_assert_int_eq(record.position.mover, BLACK);
    ck_assert_int_eq(record.count, 0);
}
END_TEST

START_TEST(scores_are_kept) {
    Error error;
    ObfRecord record;
    ASSERT_OK(obf_parse(START_4 " O; C1:+2; d2 : -10", &record, &error));
    ck_assert(board_equal(record.position.board, board_pass(board_start())));
    ck_assert_int_eq(record.count, 2);
    ck_assert(record.moves[0].move == 20 && record.moves[0].score == 2);
    ck_assert(record.moves[1].move == 29 && record.moves[1].score == -10);
}
END_TEST

START_TEST(a_mistyped_first_line_is_no_title) {
    static const char *const CASES[][2] = {{START_4 ";", "no side to move"},
                                           {START_4 " blak;", "no side to move"},
                                           {START_4 "- black;", "17 squares"},
                                           {"-----0X--XO----- black", "square 6"},
                                           {"first " START_4 " X", "square 1"},
                                           {START_4 " X; a1:0", "a1 is illegal"},
                                           {START_4 " X; b1:", "not a move and its score"},
                                           {START_4 " X; b1:1.5", "not a move and"},
                                           {START_4 " X; b1:18", "from -16 to +16"},
                                           {START_4 " X; b1:0; B1:2", "scored twice"}};
    Error error;
    TaggedGame game;
    bool found;
    const char *path = scratch_file("a.obf", CASES[_i][0], strlen(CASES[_i][0]));
    GameReader *reader = game_reader_open(path, (ReadOptions){0}, &error);
    ASSERT_FAILS(game_reader_next(reader, &game, &found, &error), ERROR_INPUT, CASES[_i][1]);
    assert_error(&error, ERROR_INPUT, "a.obf:1: ");
    game_reader_close(reader);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_size_and_spelling_gives_the_start, 0, 5);
    tcase_add_test(tests, scores_are_kept);
    tcase_add_loop_test(tests, a_mistyped_first_line_is_no_title, 0, 10);
}
