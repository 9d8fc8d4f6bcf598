#include "engine/alphabeta/deepening.h"

#include <math.h>

#include "base/memory.h"
#include "engine/alphabeta/ranking.h"
#include "engine/formats/notation.h"
#include "engine/search/mcts.h"
#include "engine/simple_players.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

static const Limits AMPLE = {.time = {0.05, 3600}}; // the table is sized by the usual time
static const Limits ENDLESS = {.time = {3600, 3600}};

static float guess_wildly(const Evaluator *evaluator, Board board, uint64_t moves, float *logits) {
    (void)evaluator;
    Random random = random_stream(board.own, board.other, 0);
    for (int i = 0; i < bits_count(moves); i++)
        logits[i] = 6 * random_unit(&random);
    return random_unit(&random) - 0.5F;
}

// The true value, and no idea of the moves. For one thread.
static float know_all(const Evaluator *evaluator, Board board, uint64_t moves, float *logits) {
    memset(logits, 0, (size_t)bits_count(moves) * sizeof *logits);
    int size = evaluator->size;
    return atanhf(margin_value(solver_score((Solver *)evaluator->net, board, size), size));
}

static SearchTeam *team_of(Evaluator evaluator, int threads, const atomic_bool *stop) {
    Error error;
    SearchTeam *team = team_new(&evaluator, threads, stop, &error);
    ASSERT_OK(team);
    return team;
}

static Board playable_board(int size, int empties, Random *random) {
    for (;;) {
        Position now = random_game(size, empties, random).now;
        if (position_moves(&now))
            return now.board;
    }
}

static int score_after(Solver *solver, Board board, int size, int move) {
    ck_assert(board_moves(board, size) & square_bit(move));
    return -solver_score(solver, board_play(board, move), size);
}

START_TEST(with_time_to_spare_any_net_plays_perfectly) {
    int size = 4 + _i % 3 * 2, threads = _i < 3 ? 1 : 3;
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = size}, threads, NULL);
    Solver *solver = solver_new(NULL);
    Random random = {1};
    for (int empties = 1; empties <= MIN(size * size - 4, 15); empties++) {
        Board board = playable_board(size, empties, &random);
        int score = solver_score(solver, board, size);
        Choice choice = deepening_choose(team, board, ENDLESS);
        ck_assert_int_eq(score_after(solver, board, size, choice.move), score);
        if (bits_count(board_moves(board, size)) > 1)
            ck_assert(choice.is_exact && choice.value == margin_value(score, size));
    }
    solver_free(solver);
    team_free(team);
}
END_TEST

START_TEST(each_proof_gives_what_it_promises) {
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = 8}, 1 + _i, NULL);
    Solver *solver = solver_new(NULL);
    Random random = {2};
    for (int i = 0; i < (THREADED_TESTS_ONLY ? 17 : 34); i++) {
        Board board =
            i % 2 ? scattered_board(8, i % 13, &random) : random_game(8, i % 17, &random).now.board;
        Solution known = solver_solve(solver, board, 8), found;
        ck_assert(deepening_solve(team, board, PROOF_RESULT, &found));
        ck_assert_int_eq(found.score, MIN(MAX(known.score, -2), 2));
        ck_assert(deepening_solve(team, board, PROOF_EXACT, &found));
        ck_assert(found.score == known.score && found.move == known.move);
    }
    solver_free(solver);
    team_free(team);
}
END_TEST

// Values must keep their viewpoint through passes, the blend and the table.
START_TEST(a_shallow_search_with_true_values_finds_the_best_move) {
    Solver *solver = solver_new(NULL);
    SearchTeam *team = team_of((Evaluator){know_all, solver, .size = 6}, 1, NULL);
    Random random = {3};
    for (int i = 0; i < 60; i++) {
        Board board = playable_board(6, 13, &random);
        int score = solver_score(solver, board, 6);
        Choice choice = deepening_choose(team, board, (Limits){AMPLE.time, .plies = 1});
        ck_assert_int_eq(score_after(solver, board, 6, choice.move), score);
        ck_assert_float_eq_tol(choice.value, margin_value(score, 6), 0.01F);
        ck_assert(!choice.is_exact);
    }
    team_free(team);
    solver_free(solver);
}
END_TEST

START_TEST(a_wipe_out_is_seen_whatever_the_net_says) {
    Error error;
    Game game;
    ASSERT_OK(transcript_parse("e6f4e3f6g5d6e7f5", 8, &game, &error));
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = 8}, 1, NULL);
    Choice choice = deepening_choose(team, game.now.board, (Limits){AMPLE.time, .plies = 2});
    ck_assert_float_eq(choice.value, margin_value(64, 8));
    ck_assert_str_eq(square_text(choice.move, 8).text, "c5");
    team_free(team);
}
END_TEST

START_TEST(no_time_or_a_stop_still_gives_a_legal_move) {
    atomic_bool stop = _i % 2;
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = 8}, 1 + _i / 2, &stop);
    Random random = {4};
    for (int empties = 60; empties > 0; empties -= 3) {
        Board board = playable_board(8, empties, &random);
        Limits limits = {{1e-3 * (empties % 2), 1e-3 * (empties % 2)}, .exact = 30};
        limits.time = stop ? AMPLE.time : limits.time;
        ck_assert(board_moves(board, 8) & square_bit(deepening_choose(team, board, limits).move));
        Ranking ranking;
        ranking_find(team, board, limits, (Wanted){MAX_MOVES, PASS}, &ranking);
        ck_assert_int_eq(ranking.count, bits_count(board_moves(board, 8)));
    }
    team_free(team);
}
END_TEST

static void assert_legal_line(Line line, Board board, int first) {
    Game game = game_from((Position){board, BLACK, 8});
    ck_assert(line.length >= 1 && line.moves[0] == first);
    for (int i = 0; i < line.length; i++)
        ck_assert(game_play(&game, line.moves[i]));
}

START_TEST(a_ranking_has_the_best_moves_and_the_one_played) {
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = 8}, 1, NULL);
    Solver *solver = solver_new(NULL);
    Random random = {5};
    for (int i = 0; i < 40; i++) {
        Board board = playable_board(8, 4 + i % 10, &random);
        Wanted wanted = {1 + i % 3, random_move(board, 8, &random)};
        Ranking ranking;
        ranking_find(team, board, (Limits){ENDLESS.time, .exact = i % 2 * 16}, wanted, &ranking);
        uint64_t left = board_moves(board, 8);
        for (const Choice *at = ranking.moves; at < ranking.moves + ranking.count; at++) {
            ck_assert(at->is_exact && (at == ranking.moves || at->value <= at[-1].value));
            ck_assert_float_eq(at->value, margin_value(score_after(solver, board, 8, at->move), 8));
            assert_legal_line(team_line(team, board, at->move), board, at->move);
            left ^= square_bit(at->move);
        }
        ck_assert(!(left & square_bit(wanted.played)) && (!left || ranking.count >= wanted.best));
        for (; left; left &= left - 1)
            ck_assert_float_lt(margin_value(score_after(solver, board, 8, bits_first(left)), 8),
                               ranking.moves[wanted.best - 1].value);
    }
    solver_free(solver);
    team_free(team);
}
END_TEST

START_TEST(a_deep_search_leaves_a_line) {
    SearchTeam *team = team_of((Evaluator){guess_wildly, .size = 8}, 2, NULL);
    Choice choice = deepening_choose(team, board_start(), (Limits){ENDLESS.time, .plies = 7});
    Line line = team_line(team, board_start(), choice.move);
    assert_legal_line(line, board_start(), choice.move);
    ck_assert_int_ge(line.length, 3);
    team_forget(team);
    ck_assert_int_eq(team_line(team, board_start(), choice.move).length, 1);
    team_free(team);
}
END_TEST

static uint64_t nodes_with(const SearchConstants *constants) {
    SearchTeam *team = team_of((Evaluator){.evaluate = guess_wildly, .size = 6}, 1, NULL);
    searcher_set_constants(&team->commons, constants);
    Random random = random_stream(1, 0, 0);
    Board board = playable_board(6, 22, &random);
    team_begin(team, AMPLE.time.usual, INFINITY);
    team_score(team, board, MIN(team_solving_depth(team, board) / 2, 10 * PLY), 0);
    uint64_t nodes = team_nodes(team);
    team_free(team);
    return nodes;
}

START_TEST(each_constant_changes_the_search_and_works_at_its_limits) {
    uint64_t usual = nodes_with(&(SearchConstants){0});
    ck_assert_uint_eq(nodes_with(&(SearchConstants){0}), usual);
    for (int i = 0; i < SEARCH_CONSTANT_COUNT; i++) {
        const Option *option = &CONSTANT_OPTIONS[i];
        for (int end = 0; end < 2 && constant_use((SearchConstant)i) == FOR_ALPHABETA; end++) {
            SearchConstants constants = {.changed = 1U << i};
            memcpy(constants.values, USUAL_CONSTANTS, sizeof constants.values);
            constants.values[i] = (float)(end ? option->max : option->min);
            ck_assert_msg(nodes_with(&constants) != usual, "%s has no effect", option->name);
        }
    }
}
END_TEST

START_TEST(scores_and_margins_agree) {
    for (int size = 4; size <= 8; size += 2) {
        ScoreScale scale = scale_of(size);
        for (int margin = -size * size; margin <= size * size; margin += 2) {
            int score = scale_score(&scale, margin);
            ck_assert_int_eq(scale_margin_above(&scale, score - 1), margin);
            ck_assert_int_eq(scale_margin_above(&scale, score), margin + 2);
            ck_assert_int_eq(scale_margin(&scale, score - 3), margin);
            ck_assert_int_eq(scale_margin(&scale, score + 3), margin);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, with_time_to_spare_any_net_plays_perfectly, 0, 6);
    tcase_add_loop_test(tests, each_proof_gives_what_it_promises, 0, 2);
    tcase_add_loop_test(tests, no_time_or_a_stop_still_gives_a_legal_move, 0, 4);
    tcase_add_test(tests, a_deep_search_leaves_a_line);
    if (THREADED_TESTS_ONLY)
        return;
    tcase_add_test(tests, a_shallow_search_with_true_values_finds_the_best_move);
    tcase_add_test(tests, a_wipe_out_is_seen_whatever_the_net_says);
    tcase_add_test(tests, a_ranking_has_the_best_moves_and_the_one_played);
    tcase_add_test(tests, each_constant_changes_the_search_and_works_at_its_limits);
    tcase_add_test(tests, scores_and_margins_agree);
}
