#include "engine/formats/notation.h"
#include "engine/simple_players.h"
#include "farm/analysis/analysis.h"
#include "tests/support/suite.h"

// A random game's position with this many empty squares, or its end.
static Position position_with(int empties, int size, uint64_t seed) {
    Random random = random_stream(seed, 0, 0);
    Position now = position_start(size);
    while (!position_is_over(&now) && board_empties(now.board, size) > empties)
        position_play(&now, random_move(now.board, size, &random));
    return now;
}

static void assert_ranked(const Analysis *analysis, const Position *position) {
    uint64_t moves = 0;
    for (int i = 0; i < analysis->count; i++) {
        moves |= square_bit(analysis->moves[i].move);
        ck_assert(i == 0 || analysis->moves[i - 1].discs >= analysis->moves[i].discs);
    }
    ck_assert_uint_eq(moves, position_moves(position));
    ck_assert_int_eq(analysis->count, bits_count(moves));
}

static const Inquiry ALL = {{MAX_MOVES, PASS}, MAX_MOVES};

static Analyst *open_analyst(const Player *player, Model *model, const Kernels *kernels,
                             const atomic_bool *stop) {
    Error error;
    Analyst *analyst = analyst_new(player, model, kernels, stop, &error);
    ASSERT_OK(analyst);
    return analyst;
}

static Position end_of_line(Position start, const MoveValue *value) {
    Game game = game_from(start);
    ck_assert_int_eq(value->line.moves[0], value->move);
    for (int i = 0; i < value->line.length; i++)
        ck_assert(game_play(&game, value->line.moves[i]));
    return game.now;
}

START_TEST(discs_invert_the_value_of_a_margin) {
    for (int size = 4; size <= 8; size += 2) {
        for (int margin = -size * size; margin <= size * size; margin += 2)
            ck_assert_float_eq_tol(value_discs(margin_value(margin, size), size), margin, 0.01F);
        ck_assert_float_eq(value_discs(1, size), size * size);
        for (int i = -90; i < 90; i++)
            ck_assert_float_lt(value_discs((float)i / 100, size),
                               value_discs((float)(i + 1) / 100, size));
    }
}
END_TEST

START_TEST(endgames_are_exact_for_any_player) {
    Player player = player_default(_i % 2 ? PLAYER_PERFECT : PLAYER_RANDOM);
    Analyst *analyst = open_analyst(&player, NULL, NULL, NULL);
    Solver *solver = solver_new(NULL);
    for (uint64_t seed = 0; seed < 40; seed++) {
        Position now = position_with(1 + (int)seed % 9, 4 + 2 * (_i / 2), seed);
        Analysis analysis;
        Error error;
        ASSERT_OK(analyst_rank(analyst, now.board, now.size, ALL, &analysis, &error));
        assert_ranked(&analysis, &now);
        for (int i = 0; i < analysis.count; i++) {
            Position after = now;
            position_play(&after, analysis.moves[i].move);
            int score = solver_score(solver, after.board, now.size);
            ck_assert(analysis.moves[i].exact);
            ck_assert_float_eq(analysis.moves[i].discs, after.mover == now.mover ? score : -score);
            Position end = end_of_line(now, &analysis.moves[i]);
            ck_assert(position_is_over(&end));
            ck_assert_float_eq(analysis.moves[i].discs, position_margin(&end, now.mover));
        }
        if (analysis.count)
            ck_assert_int_eq(analysis.moves[0].move,
                             solver_solve(solver, now.board, now.size).move);
    }
    solver_free(solver);
    analyst_free(analyst);
}
END_TEST

// Without simulations, a move is worth what the net says of the next position with a choice.
START_TEST(estimates_are_for_the_mover_across_passes_and_forced_moves) {
    Error error;
    Model *model = model_synthetic(8, 1);
    const Kernels *kernels = kernels_choose(KERNELS_AUTO, &error);
    Player player = {.kind = PLAYER_NET};
    Analyst *analyst = open_analyst(&player, model, kernels, NULL);
    Game game;
    ASSERT_OK(transcript_parse("d3c3b3b2f5a3a1c1", 8, &game, &error)); // then Black passes
    for (int length = 0; length <= game.length; length++) {
        Position now = game_prefix(&game, length).now;
        Analysis analysis;
        ASSERT_OK(analyst_rank(analyst, now.board, 8, ALL, &analysis, &error));
        assert_ranked(&analysis, &now);
        for (int i = 0; i < analysis.count; i++) {
            Position after = now;
            position_play(&after, analysis.moves[i].move);
            while (bits_count(position_moves(&after)) == 1)
                position_play(&after, bits_first(position_moves(&after)));
            Prediction prediction;
            model_evaluate(model, kernels, &after.board, 1, &prediction);
            float value = after.mover == now.mover ? prediction.value : -prediction.value;
            ck_assert(!analysis.moves[i].exact);
            ck_assert_float_eq_tol(analysis.moves[i].discs, value_discs(value, 8), 0.01F);
        }
    }
    analyst_free(analyst);
    model_release(model);
}
END_TEST

START_TEST(says_when_it_has_no_values_or_was_stopped) {
    atomic_bool stop = false;
    Player player = player_default(PLAYER_MINIMAX);
    Analyst *analyst = open_analyst(&player, NULL, NULL, &stop);
    Analysis analysis;
    Error error;
    ASSERT_FAILS(analyst_rank(analyst, board_start(), 8, ALL, &analysis, &error), ERROR_INPUT,
                 "no values");
    stop = true;
    ASSERT_FAILS(analyst_rank(analyst, board_start(), 4, ALL, &analysis, &error), ERROR_INTERRUPTED,
                 "interrupted");
    stop = false;
    ASSERT_OK(analyst_rank(analyst, board_start(), 4, ALL, &analysis, &error));
    ck_assert_float_eq(analysis.moves[0].discs, -10);
    ck_assert_ptr_null(analysis_find(&analysis, 0));
    analyst_free(analyst);
}
END_TEST

// No solver finishes the first position, and the second takes a small part of its hour.
START_TEST(a_clock_bounds_the_solver) {
    Error error;
    Model *model = model_synthetic(8, 1);
    bool solvable = _i % 2;
    Player player = player_default(PLAYER_NET);
    player.search.root = _i < 2 ? ROOT_AUTO : ROOT_PUCT; // alpha-beta, and MCTS
    player.exact = SQUARES;
    player.seconds = solvable ? 3600 : 0.01F;
    Analyst *analyst = open_analyst(&player, model, kernels_choose(KERNELS_AUTO, &error), NULL);
    Position now = position_with(solvable ? 13 : 50, 8, 1);
    Analysis analysis;
    ASSERT_OK(analyst_rank(analyst, now.board, 8, ALL, &analysis, &error));
    assert_ranked(&analysis, &now);
    for (int i = 0; i < analysis.count; i++)
        ck_assert(analysis.moves[i].exact == solvable);
    analyst_free(analyst);
    model_release(model);
}
END_TEST

START_TEST(threads_change_no_value_or_line) {
    Error error;
    Model *model = model_synthetic(8, 1);
    Position now = position_with(40, 8, 2);
    Analysis results[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        Player player = player_default(PLAYER_NET);
        player.threads = 1 + 2 * i;
        Analyst *analyst = open_analyst(&player, model, kernels_builtin(), NULL);
        ASSERT_OK(analyst_rank(analyst, now.board, 8, ALL, &results[i], &error));
        analyst_free(analyst);
    }
    assert_ranked(&results[1], &now);
    for (int i = 0; i < results[0].count; i++) {
        const MoveValue *one = &results[0].moves[i], *three = &results[1].moves[i];
        ck_assert(one->discs == three->discs && one->line.length > 1);
        ck_assert(board_equal(end_of_line(now, one).board, end_of_line(now, three).board));
    }
    model_release(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_clock_bounds_the_solver, 0, 4);
    tcase_add_test(tests, threads_change_no_value_or_line);
    tcase_add_test(tests, discs_invert_the_value_of_a_margin);
    tcase_add_loop_test(tests, endgames_are_exact_for_any_player, 0, 6);
    tcase_add_test(tests, estimates_are_for_the_mover_across_passes_and_forced_moves);
    tcase_add_test(tests, says_when_it_has_no_values_or_was_stopped);
}
