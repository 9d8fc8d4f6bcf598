#include "engine/formats/notation.h"
#include "engine/search/wipeout.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

START_TEST(the_shortest_game_is_seen_coming) {
    Game game;
    Error error;
    ASSERT_OK(transcript_parse("e6f4e3f6g5d6e7f5", 8, &game, &error));
    ck_assert(wipeout_is_forced(game.now.board, 8));
    ck_assert(!wipeout_is_forced(board_start(), 8));
}
END_TEST

START_TEST(the_solver_agrees_with_every_claim) {
    Random random = random_stream(1, 0, 0);
    Solver *solver = solver_new(NULL);
    for (int claims = 0; claims < 300;) {
        Board board = scattered_board(4, 3 + claims % 8, &random);
        if (wipeout_is_forced(board, 4) || wipeout_is_forced_later(board, 4)) {
            ck_assert_int_eq(solver_score(solver, board, 4), 16);
            claims++;
        }
    }
    solver_free(solver);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_shortest_game_is_seen_coming);
    tcase_add_test(tests, the_solver_agrees_with_every_claim);
}
