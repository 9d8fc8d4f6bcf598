#include "farm/play/turn.h"

#include "engine/formats/notation.h"
#include "tests/support/suite.h"

// The first move of a net that solves from the start if its time allows, and that likes f5.
static Turn first_turn(int size, float seconds) {
    Player player = player_default(PLAYER_NET);
    player.exact = SQUARES;
    player.seconds = seconds;
    Prediction prediction = {0};
    prediction.logits[square_parse("f5", 8)] = 20;
    Turn turn = turn_new(solver_new(NULL), NULL);
    turn_start(&turn, &(TurnTask){.player = &player, .board = board_start(), .size = size});
    for (Board leaf; turn_next_leaf(&turn, &leaf);)
        search_feed(turn.search, &prediction);
    solver_free(turn.solver);
    turn_free(&turn);
    return (Turn){.exact = turn.exact, .result = turn.result};
}

START_TEST(a_solve_that_runs_out_of_time_leaves_the_move_to_the_search) {
    Turn turn = first_turn(8, 0.01F);
    ck_assert(!turn.exact);
    ck_assert_int_gt(turn.result.simulations, 0);
    ck_assert_str_eq(square_text(turn.result.move, 8).text, "f5");
}
END_TEST

START_TEST(a_solve_within_the_time_ends_the_turn) {
    Turn turn = first_turn(4, 3600);
    ck_assert(turn.exact);
    ck_assert_float_eq(turn.result.value, margin_value(-10, 4));
}
END_TEST

START_TEST(a_clock_that_has_run_out_cuts_simulations_short) {
    Player player = player_default(PLAYER_NET);
    player.search.simulations = MAX_SIMULATIONS;
    Turn turn = turn_new(solver_new(NULL), NULL);
    turn_start(&turn, &(TurnTask){&player, board_start(), 8, .clock = &(GameClock){0}});
    for (Board leaf; turn_next_leaf(&turn, &leaf);)
        search_feed(turn.search, &(Prediction){0});
    ck_assert(turn.result.simulations >= 1 && turn.result.simulations < MAX_SIMULATIONS);
    ck_assert(board_moves(board_start(), 8) & square_bit(turn.result.move));
    solver_free(turn.solver);
    turn_free(&turn);
}
END_TEST

START_TEST(a_clock_replaces_a_default_pace_but_only_limits_a_chosen_one) {
    Player player = player_default(PLAYER_NET);
    player.seconds = 1;
    GameClock ample = {3600, 0, 0}, scarce = {1, 0, 0};
    ck_assert_double_eq(turn_allowance(&player, &ample, 50).most, 1);
    ck_assert_double_lt(turn_allowance(&player, &scarce, 50).most, 0.5);
    player.is_paced = true;
    ck_assert_double_gt(turn_allowance(&player, &ample, 50).usual, 100);
    ck_assert_double_eq(turn_allowance(&player, NULL, 50).usual, 1);
}
END_TEST

START_TEST(alphabeta_gets_the_constants_of_a_decoded_player) {
    ConstantOptions options;
    option_set_defaults(CONSTANT_OPTIONS, &options);
    ck_assert_uint_eq(constants_from(CONSTANT_OPTIONS, &options).changed, 0);
    options.values[SEARCH_GAP_COST].real = 12.5;
    Player sent = player_default(PLAYER_NET), player = {0};
    sent.seconds = 1;
    sent.constants = constants_from(CONSTANT_OPTIONS, &options);
    Buffer bytes = {0};
    player_encode(&sent, &bytes);
    Reader reader = reader_of(bytes.data, bytes.size);
    ck_assert(player_decode(&reader, &player) && reader_done(&reader));
    Model *model = model_synthetic_of((NetKind){.family = NET_PATTERN2, .size = 4}, 1);
    Turn turn = turn_new(NULL, model);
    Error error;
    ASSERT_OK(turn_use_alphabeta(&turn, &player, model, kernels_builtin(), NULL, &error));
    ck_assert_float_eq(turn.team->commons.constants[SEARCH_GAP_COST], 12.5F);
    ck_assert_float_eq(turn.team->commons.constants[SEARCH_MOVE_COST], 3);
    turn_free(&turn);
    model_release(model);

    sent.constants.values[SEARCH_GAP_COST] = -1;
    buffer_clear(&bytes);
    player_encode(&sent, &bytes);
    reader = reader_of(bytes.data, bytes.size);
    ck_assert(!player_decode(&reader, &(Player){0}));
    buffer_free(&bytes);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, alphabeta_gets_the_constants_of_a_decoded_player);
    tcase_add_test(tests, a_clock_that_has_run_out_cuts_simulations_short);
    tcase_add_test(tests, a_clock_replaces_a_default_pace_but_only_limits_a_chosen_one);
    tcase_add_test(tests, a_solve_that_runs_out_of_time_leaves_the_move_to_the_search);
    tcase_add_test(tests, a_solve_within_the_time_ends_the_turn);
}
