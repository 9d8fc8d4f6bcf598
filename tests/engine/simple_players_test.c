#include "engine/simple_players.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

START_TEST(random_plays_every_legal_move_and_no_other) {
    Random random = {8};
    uint64_t played = 0;
    for (int i = 0; i < 100; i++)
        played |= square_bit(random_move(board_start(), 8, &random));
    ck_assert_uint_eq(played, naive_moves(board_start(), 8));
}
END_TEST

START_TEST(greedy_takes_the_first_of_the_largest_flips) {
    Random random = {9};
    for (int empties = 5; empties <= 60; empties++) {
        Board board = random_game(8, empties, &random).now.board;
        int best = 0;
        for (int square = 1; square < SQUARES; square++)
            if (bits_count(naive_flips(board, 8, square)) > bits_count(naive_flips(board, 8, best)))
                best = square;
        ck_assert_int_eq(greedy_move(board, 8), best);
    }
}
END_TEST

START_TEST(minimax_is_perfect_when_it_sees_the_end) {
    Random random = {10};
    for (int i = 0; i < 90; i++) {
        Position now = random_game(4 + i % 3 * 2, 5, &random).now;
        if (!position_is_over(&now))
            ck_assert_int_eq(minimax_move(now.board, now.size, 5),
                             naive_solve(now.board, now.size).move);
    }
}
END_TEST

START_TEST(minimax_beats_greedy) {
    Random random = {11};
    int size = 2 * _i;
    int wins = 0;
    for (int i = 0; i < 40; i++) {
        Colour colour = i % 2 ? WHITE : BLACK;
        Position now = random_game(size, size * size - 8, &random).now;
        while (!position_is_over(&now))
            position_play(&now, now.mover == colour ? minimax_move(now.board, size, 3)
                                                    : greedy_move(now.board, size));
        wins += position_margin(&now, colour) > 0;
    }
    ck_assert_int_ge(wins, 36);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, random_plays_every_legal_move_and_no_other);
    tcase_add_test(tests, greedy_takes_the_first_of_the_largest_flips);
    tcase_add_test(tests, minimax_is_perfect_when_it_sees_the_end);
    tcase_add_loop_test(tests, minimax_beats_greedy, 3, 5);
}
