#include "base/memory.h"
#include "engine/formats/notation.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

static Game game_of(const char *transcript) {
    Error error;
    Game game;
    ASSERT_OK(transcript_parse(transcript, 8, &game, &error));
    return game;
}

static uint64_t bit_of(const char *square) {
    return square_bit(square_parse(square, 8));
}

static void assert_same_game(const Game *a, const Game *b) {
    ck_assert_int_eq(a->length, b->length);
    ck_assert_mem_eq(a->moves, b->moves, (size_t)a->length);
    ck_assert(board_equal(a->now.board, b->now.board));
    ck_assert_int_eq(a->now.mover, b->now.mover);
}

START_TEST(starts_as_the_rules_say) {
    Position start = position_start(8);
    ck_assert_int_eq(start.mover, BLACK);
    ck_assert_uint_eq(position_discs(&start, WHITE), bit_of("d4") | bit_of("e5"));
    ck_assert_uint_eq(position_discs(&start, BLACK), bit_of("e4") | bit_of("d5"));
}
END_TEST

START_TEST(flips_stop_at_the_first_own_disc) {
    ck_assert_uint_eq(board_flips(game_of("f5f6d3c5c6").now.board, square_parse("g5", 8)),
                      bit_of("f5"));
}
END_TEST

START_TEST(equal_counts_draw_with_empty_squares) {
    Position end = game_of("f5f4c3f6g7f7f3h7f8b2h6e7h8e3d7g3f2f1a1c5").now;
    ck_assert(position_is_over(&end));
    for (Colour colour = BLACK; colour <= WHITE; colour++) {
        ck_assert_int_eq(bits_count(position_discs(&end, colour)), 12);
        ck_assert_int_eq(position_margin(&end, colour), 0);
    }
}
END_TEST

START_TEST(a_wipe_out_scores_64_whoever_is_to_move) {
    Position end = game_of("e6f4e3f6g5d6e7f5c5").now;
    for (int turn = 0; turn < 2; turn++) {
        ck_assert(position_is_over(&end));
        ck_assert_int_eq(bits_count(position_discs(&end, BLACK)), 13);
        ck_assert_int_eq(position_margin(&end, BLACK), 64);
        ck_assert_int_eq(position_margin(&end, WHITE), -64);
        end = (Position){board_pass(end.board), !end.mover, 8};
    }
}
END_TEST

START_TEST(passes_are_automatic) {
    Game game = game_of("d3c3b3b2f5a3a1c1");
    ck_assert_int_eq(game.now.mover, WHITE);
    ck_assert_uint_eq(position_moves(&game.now), bit_of("e3") | bit_of("f6"));
    ck_assert(!game_play(&game, PASS) && !game_play(&game, -1) && !game_play(&game, 63));
    ck_assert_int_eq(game.length, 8);
}
END_TEST

START_TEST(games_survive_bytes_and_text) {
    Error error;
    Random random = {7};
    for (int i = 0; i < 150; i++) {
        int size = 4 + i % 3 * 2;
        Game game = random_game(size, 0, &random);
        Game copy;
        Buffer data = {0};
        transcript_format(&game, &data);
        ASSERT_OK(transcript_parse(buffer_text(&data), size, &copy, &error));
        assert_same_game(&copy, &game);
        if (i % 2)
            game = game_from(game_prefix(&game, 3).now);
        ck_assert(game_has_standard_start(&game) == !(i % 2));
        buffer_clear(&data);
        game_encode(&game, &data);
        Reader reader = reader_of(data.data, data.size);
        ck_assert(game_decode(&reader, &copy, NULL) && reader_done(&reader));
        assert_same_game(&copy, &game);
        reader = reader_of(data.data, data.size - 1);
        ck_assert(!game_decode(&reader, &copy, NULL));
        buffer_free(&data);
    }
}
END_TEST

START_TEST(decoding_refuses_bad_sizes_and_moves) {
    static const uint8_t BAD[][3] = {{5, 1, 37}, {8, 1, 0}, {8, 1, 200}};
    Reader reader = reader_of(BAD[_i], 3);
    Game game;
    ck_assert(!game_decode(&reader, &game, NULL));
}
END_TEST

START_TEST(squares_are_named_from_the_corner_of_their_board) {
    ck_assert_str_eq(square_text(18, 4).text, "a1");
    ck_assert_str_eq(square_text(54, 6).text, "f6");
    ck_assert_str_eq(square_text(PASS, 8).text, "pass");
    ck_assert_int_eq(square_parse("F5", 8), 37);
    ck_assert_int_eq(square_parse("PS", 8), PASS);
    static const char *const BAD[] = {"", "a", "e1", "a5", "a0", "a11", "pas", " a1"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        ck_assert_int_eq(square_parse(BAD[i], 4), -1);
}
END_TEST

START_TEST(transcripts_read_as_typed) {
    static const char *const TYPED[] = {"D3C3B3B2F5A3A1C1E3",
                                        "d3, c3, b3, b2, f5, a3, a1, c1, pass, e3",
                                        "1. d3 c3 2. b3 b2 3. f5 a3 4. a1 c1 5. -- e3",
                                        "1.d3 2.c3 3.b3 4.b2 5.f5 6.a3 7.a1 8.c1 9.PA 10.e3",
                                        "d3c3b3b2f5a3a1c1pse3",
                                        "17) d3-c3-b3-b2-f5-a3-a1-c1-e3\t"};
    Game expected = game_of("d3c3b3b2f5a3a1c1e3");
    Game game = game_of(TYPED[_i]);
    assert_same_game(&game, &expected);
}
END_TEST

START_TEST(mistakes_name_the_move) {
    static const char *const CASES[][2] = {
        {"f5a1", "move 2, a1, is illegal on the 8x8 board; White can play f4 d6 f6"},
        {"f5 pass", "move 2, pass, is illegal"},
        {"f5d", "move 2, at \"d\""},
        {"f5 6 c3", "move 2, at \"6\""},
        {"f52d6", "move 2, at \"2d6\""},
        {"12", "move 1"},
        {"e6f4e3f6g5d6e7f5c5a1", "move 10, a1, comes after the end"}};
    Error error;
    Game game;
    ASSERT_FAILS(transcript_parse(CASES[_i][0], 8, &game, &error), ERROR_INPUT, CASES[_i][1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, starts_as_the_rules_say);
    tcase_add_test(tests, flips_stop_at_the_first_own_disc);
    tcase_add_test(tests, equal_counts_draw_with_empty_squares);
    tcase_add_test(tests, a_wipe_out_scores_64_whoever_is_to_move);
    tcase_add_test(tests, passes_are_automatic);
    tcase_add_test(tests, games_survive_bytes_and_text);
    tcase_add_loop_test(tests, decoding_refuses_bad_sizes_and_moves, 0, 3);
    tcase_add_test(tests, squares_are_named_from_the_corner_of_their_board);
    tcase_add_loop_test(tests, transcripts_read_as_typed, 0, 6);
    tcase_add_loop_test(tests, mistakes_name_the_move, 0, 7);
}
