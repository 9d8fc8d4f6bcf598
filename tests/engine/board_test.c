#include "engine/board.h"
#include "engine/board_kernels.h"
#include "engine/perft.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

// This file gets the portable kernels; board_moves() and the rest use AVX2 where there is any.
static void check_rules(Board board, int size) {
    uint64_t moves = naive_moves(board, size);
    bool same = board_moves(board, size) == moves &&
                kernel_moves(board, size_area(size)) == moves &&
                board_margin(board, size) == naive_margin(board, size);
    for (uint64_t empty = size_area(size) & ~(board.own | board.other); empty; empty &= empty - 1) {
        int square = bits_first(empty);
        uint64_t flips = naive_flips(board, size, square);
        Board next = naive_play(board, size, square);
        same = same && board_flips(board, square) == flips &&
               kernel_flips(board, square) == flips &&
               board_equal(board_play(board, square), next) &&
               board_equal(kernel_play(board, square), next);
    }
    ck_assert_msg(same, "own %jx, other %jx", (uintmax_t)board.own, (uintmax_t)board.other);
}

START_TEST(rules_match_the_naive_twin) {
    int size = 2 * _i;
    Random random = {1};
    for (int i = 0; i < 4000; i++) {
        check_rules(scattered_board(size, i % (size * size), &random), size);
        check_rules(random_game(size, i % (size * size), &random).now.board, size);
    }
}
END_TEST

START_TEST(symmetries_keep_the_rules) {
    int size = 2 * _i;
    Random random = {2};
    for (int i = 0; i < 800; i++) {
        int symmetry = i % SYMMETRIES;
        Board board = scattered_board(size, size * size / 3, &random);
        Board turned = board_transform(board, symmetry);
        ck_assert_uint_eq(board_moves(turned, size),
                          bits_transform(board_moves(board, size), symmetry));
        ck_assert(board_equal(board_canonical(turned), board_canonical(board)));
        ck_assert_int_eq(board_margin(board_canonical(board), size), board_margin(board, size));
    }
}
END_TEST

START_TEST(squares_turn_as_documented) {
    for (int square = 0; square < SQUARES; square++) {
        ck_assert_int_eq(square_transform(square, _i), naive_transform(square, _i));
        ck_assert_uint_eq(bits_transform(square_bit(square), _i),
                          square_bit(naive_transform(square, _i)));
    }
}
END_TEST

START_TEST(perft_gives_the_known_counts) {
    static const uint64_t COUNTS[][17] = {
        {1, 4, 12, 44, 128, 424, 1256, 3624, 9116, 20044, 36540, 50704, 57436, 59564, 59980, 60060},
        {1, 4, 12, 56, 244, 1364, 7604, 47740},
        {1, 4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284},
    };
    for (int depth = 0; COUNTS[_i - 2][depth]; depth++) {
        ck_assert_uint_eq(perft(board_start(), 2 * _i, depth, NULL), COUNTS[_i - 2][depth]);
        ck_assert_uint_eq(perft_portable(board_start(), 2 * _i, depth, NULL),
                          COUNTS[_i - 2][depth]);
    }
}
END_TEST

START_TEST(four_by_four_has_60060_games) {
    ck_assert_uint_eq(perft(board_start(), 4, 100, NULL), 60060);
}
END_TEST

START_TEST(perft_can_be_stopped) {
    atomic_bool stop = true;
    ck_assert_uint_eq(perft(board_start(), 8, 60, &stop), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, rules_match_the_naive_twin, 2, 5);
    tcase_add_loop_test(tests, symmetries_keep_the_rules, 2, 5);
    tcase_add_loop_test(tests, squares_turn_as_documented, 0, 8);
    tcase_add_loop_test(tests, perft_gives_the_known_counts, 2, 5);
    tcase_add_test(tests, four_by_four_has_60060_games);
    tcase_add_test(tests, perft_can_be_stopped);
}
