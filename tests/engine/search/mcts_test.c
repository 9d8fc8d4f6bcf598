#include <math.h>

#include "engine/formats/notation.h"
#include "engine/game.h"
#include "engine/search/gumbel.h"
#include "engine/search/mcts.h"
#include "engine/search/puct.h"
#include "engine/search/wipeout.h"
#include "engine/simple_players.h"
#include "tests/support/suite.h"

typedef void (*Oracle)(Board board, int size, Prediction *prediction);

static void know_nothing(Board board, int size, Prediction *prediction) {
    (void)board, (void)size;
    *prediction = (Prediction){0};
}

static void love_illegal_squares(Board board, int size, Prediction *prediction) {
    prediction->value = 0;
    for (int square = 0; square < SQUARES; square++)
        prediction->logits[square] = board_moves(board, size) & square_bit(square) ? -1000 : 1000;
}

static SearchResult search_on(Search *search, Oracle oracle, SearchTask task) {
    search_start(search, &task);
    for (Board leaf; search_next_leaf(search, &leaf);) {
        ck_assert(board_moves(leaf, task.size));
        Prediction prediction;
        oracle(leaf, task.size, &prediction);
        search_feed(search, &prediction);
    }
    SearchResult result;
    search_result(search, &result);
    return result;
}

static SearchResult search_with(Oracle oracle, SearchTask task) {
    Solver *solver = solver_new(NULL);
    Search *search = search_new(solver);
    SearchResult result = search_on(search, oracle, task);
    search_free(search);
    solver_free(solver);
    return result;
}

START_TEST(gumbel_target_matches_the_worked_example) {
    Node root = {.estimate = 0.1F, .visits = 4, .edge_count = 3};
    Edge edges[] = {{0.5F, 0.2F, 3, 0}, {0.3F, 0.6F, 1, 0}, {0.2F, 0, 0, 0}};
    float policy[MAX_MOVES];
    gumbel_improve(&root, edges, &(GumbelMix){0.1F, 1e-6F, 1, 50}, policy); // the paper's
    ck_assert_float_eq_tol(policy[0], 0.008149F, 2e-6F);
    ck_assert_float_eq_tol(policy[1], 0.979587F, 2e-6F);
    ck_assert_float_eq_tol(policy[2], 0.012264F, 2e-6F);
}
END_TEST

START_TEST(the_target_of_equal_moves_is_flatter_than_their_prior) {
    Node root = {.visits = 2, .edge_count = 2};
    Edge edges[] = {{32.0F / 33, 0.5F, 1, 0}, {1.0F / 33, 0.5F, 1, 0}};
    float policy[MAX_MOVES];
    GumbelMix target = gumbel_target_mix(USUAL_CONSTANTS);
    gumbel_improve(&root, edges, &target, policy);
    ck_assert_float_eq_tol(policy[0] / policy[1], 2, 1e-4F);
    edges[1].value += 1e-4F;
    gumbel_improve(&root, edges, &target, policy);
    ck_assert_float_eq_tol(policy[0] / policy[1], 2, 0.01F);
}
END_TEST

START_TEST(revalued_moves_share_their_own_priors_however_often_they_were_visited) {
    int visits = 1 + 100 * _i;
    Node root = {.estimate = -0.9F, .visits = 4 * visits, .edge_count = 3};
    Edge edges[] = {{0.5F, 0.2F, 3 * visits, 0}, {0.2F, 0, 0, 0}, {0.3F, 0.3F, visits, 0}};
    float policy[MAX_MOVES];
    gumbel_revalue(&root, edges, USUAL_CONSTANTS, policy);
    ck_assert_float_eq_tol(policy[0], 0.181482F, 1e-5F);
    ck_assert_float_eq(policy[1], 0.2F);
    ck_assert_float_eq_tol(policy[2], 0.618518F, 1e-5F);
}
END_TEST

START_TEST(revaluing_survives_certain_results_and_a_search_without_visits) {
    Node root = {.edge_count = 2};
    Edge edges[] = {{0.75F, -1, _i, CHILD_SOLVED}, {0.25F, 1, _i, CHILD_SOLVED}};
    float policy[MAX_MOVES];
    gumbel_revalue(&root, edges, USUAL_CONSTANTS, policy);
    ck_assert_float_eq_tol(policy[0], _i ? 0 : 0.75F, 1e-6F);
    ck_assert_float_eq_tol(policy[1], _i ? 1 : 0.25F, 1e-6F);
}
END_TEST

START_TEST(halving_spends_its_budget_on_fewer_and_fewer_moves) {
    Node root = {.edge_count = 8};
    Edge edges[8];
    for (int i = 0; i < 8; i++)
        edges[i] = (Edge){.prior = 0.125F, .value = 0.1F * (float)i};
    Halving halving;
    halving_start(&halving, &root, edges, 32, USUAL_CONSTANTS, NULL);
    for (; root.visits < 32; root.visits++)
        edges[halving_next(&halving, &root, edges)].visits++;
    static const int EXPECTED[] = {1, 1, 1, 1, 3, 3, 11, 11};
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(edges[i].visits, EXPECTED[i]);
    ck_assert_int_eq(halving_choose(&halving, &root, edges, 0), 7);
}
END_TEST

START_TEST(root_noise_keeps_a_distribution_with_the_right_spread) {
    enum { MOVES = 20, DRAWS = 4000 };
    Random random = random_stream(1, 0, 0);
    double squares = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        Edge edges[MOVES];
        for (int i = 0; i < MOVES; i++)
            edges[i] = (Edge){.prior = 1.0F / MOVES};
        puct_add_noise(edges, MOVES, 0.25F, 10.83F, &random);
        float sum = 0;
        for (int i = 0; i < MOVES; i++) {
            sum += edges[i].prior;
            squares += pow((edges[i].prior - 1.0 / MOVES) / 0.25, 2);
        }
        ck_assert_float_eq_tol(sum, 1, 1e-5F);
    }
    double variance = (1.0 / MOVES) * (1 - 1.0 / MOVES) / (10.83 + 1);
    ck_assert_double_eq_tol(squares / (MOVES * DRAWS), variance, 0.05 * variance);
}
END_TEST

START_TEST(temperature_draws_by_a_power_of_the_visits) {
    Edge edges[] = {{.visits = 10}, {.visits = 0}, {.visits = 30}};
    Random random = random_stream(1, 0, 0);
    int counts[2][3] = {{0}};
    for (int i = 0; i < 10000; i++) {
        counts[0][puct_choose(edges, 3, 1, &random)]++;
        counts[1][puct_choose(edges, 3, 0.5F, &random)]++;
    }
    ck_assert_int_eq(counts[0][1] + counts[1][1], 0);
    ck_assert_double_eq_tol(counts[0][0], 2500, 150);
    ck_assert_double_eq_tol(counts[1][0], 1000, 100);
    ck_assert_int_eq(puct_choose(edges, 3, 0, NULL), 2);
}
END_TEST

START_TEST(extreme_logits_give_finite_priors_and_a_legal_move) {
    for (int simulations = 0; simulations <= 16; simulations += 16) {
        SearchTask task = {board_start(), 8, {simulations, (RootRule)_i, 0.7F}, .noise = NULL};
        SearchResult result = search_with(love_illegal_squares, task);
        ck_assert(board_moves(task.board, 8) & square_bit(result.move));
        ck_assert_int_eq(result.simulations, simulations);
        float sum = result.policy[0] + result.policy[1] + result.policy[2] + result.policy[3];
        ck_assert_float_eq_tol(sum, 1, 1e-5F);
    }
}
END_TEST

static void favour_a1(Board board, int size, Prediction *prediction) {
    know_nothing(board, size, prediction);

    prediction->value = board.own & 1 ? 0.5F : board.other & 1 ? -0.5F : 0;
}

START_TEST(values_keep_their_viewpoint_across_a_pass) {
    // White's c1 forces Black to pass.
    Game game;
    Error error;
    ASSERT_OK(transcript_parse("d3c3b3b2f5a3a1", 8, &game, &error));
    ck_assert_int_eq(game.now.mover, WHITE);
    SearchTask task = {game.now.board, 8, {200, (RootRule)_i, 5}, .noise = NULL};
    // a1 is Black's here, so every leaf, with or without a pass, is -0.5 for White.
    SearchResult result = search_with(favour_a1, task);
    ck_assert_float_eq_tol(result.value, -0.5F, 0.01F);
}
END_TEST

START_TEST(a_long_search_without_a_net_finds_a_best_endgame_move) {
    Solver *solver = solver_new(NULL);
    Random random = random_stream(2, 0, 0);
    for (int checked = 0; checked < 60;) {
        Position position = position_start(6);
        while (position_moves(&position) && board_empties(position.board, 6) > 5)
            position_play(&position, random_move(position.board, 6, &random));
        if (!position_moves(&position))
            continue;
        // Odd rounds use the solver at the leaves, even ones only finished games.
        SearchTask task = {position.board, 6, {5000, (RootRule)_i, 0.7F}, checked % 2 * 3, NULL, 0,
                           .kept_nodes = 0};
        int move = search_with(know_nothing, task).move;
        int best = solver_score(solver, position.board, 6);
        int reached = -solver_score(solver, board_play(position.board, move), 6);
        ck_assert_float_eq_tol(margin_value(reached, 6), margin_value(best, 6), 0.05F);
        checked++;
    }
    solver_free(solver);
}
END_TEST

static void count_discs(Board board, int size, Prediction *prediction) {
    know_nothing(board, size, prediction);
    prediction->value = (float)(bits_count(board.own) - bits_count(board.other)) / 64;
}

// PUCT is the same rule at every depth, so a kept subtree is what a search from there would build.
START_TEST(a_kept_tree_goes_on_as_one_longer_search_would) {
    enum { SIMULATIONS = 300 };
    Solver *solver = solver_new(NULL);
    Search *search = search_new(solver);
    SearchTask task = {board_start(), 8, {SIMULATIONS, ROOT_PUCT, 0.7F}, 0,
                       NULL,          0, .kept_nodes = MAX_SIMULATIONS};
    SearchResult before = search_on(search, count_discs, task);
    int visits = SIMULATIONS;
    for (int ply = 0; ply < 12; ply++) {
        int edge = bits_count(board_moves(task.board, 8) & (square_bit(before.move) - 1));
        visits = (int)lroundf(before.policy[edge] * (float)visits) - 1 + SIMULATIONS;
        task.board = board_play(task.board, before.move);
        ck_assert_int_gt(bits_count(board_moves(task.board, 8)), 1);
        before = search_on(search, count_discs, task);
        ck_assert_int_eq(before.simulations, SIMULATIONS);

        SearchTask whole = task;
        whole.settings.simulations = visits;
        SearchResult fresh = search_with(count_discs, whole);
        ck_assert_int_eq(before.move, fresh.move);
        ck_assert_float_eq(before.value, fresh.value);
        ck_assert_mem_eq(before.policy, fresh.policy,
                         (size_t)bits_count(board_moves(task.board, 8)) * sizeof(float));
    }
    search_free(search);
    solver_free(solver);
}
END_TEST

START_TEST(a_tree_is_kept_only_for_a_later_board_of_the_same_game) {
    Solver *solver = solver_new(NULL);
    Search *search = search_new(solver);
    SearchTask first = {board_start(), 8, {100, ROOT_PUCT, 0.7F}, .noise = NULL};
    for (int i = 0; i < 4; i++) {
        SearchTask next = first;
        next.kept_nodes = i & 1 ? 100 : 0;
        for (int ply = 0; ply < (i & 2); ply++)
            next.board = board_play(next.board, bits_first(board_moves(next.board, 8)));
        search_on(search, count_discs, first);
        float fresh = search_with(count_discs, next).value;
        ck_assert_int_eq(search_on(search, count_discs, next).value != fresh, i == 3);
    }
    search_free(search);
    solver_free(solver);
}
END_TEST

START_TEST(a_kept_tree_is_cut_to_its_limit_and_keeps_what_its_edges_learned) {
    Tree tree = {0};
    const float logits[SQUARES] = {0};
    Board line[6] = {board_start()};
    for (int i = 0; i < 5; i++) {
        uint64_t moves = board_moves(line[i], 8);
        tree_add(&tree, (Node){.board = line[i], .moves = moves}, logits, 1, 0);
        tree.edges[tree.nodes[i].first_edge] = (Edge){1, 0.5F, 9 - i, i < 4 ? i + 1 : CHILD_NONE};
        line[i + 1] = board_play(line[i], bits_first(moves));
    }
    ck_assert(!tree_move_root(&tree, line[5], 2));
    ck_assert(tree_move_root(&tree, line[1], 2));
    ck_assert_int_eq(tree.node_count, 2);
    ck_assert_int_eq(tree.edges[0].child, 1);
    ck_assert(board_equal(tree.nodes[1].board, line[2]));
    const Edge *cut = &tree.edges[tree.nodes[1].first_edge];
    ck_assert_int_eq(cut->child, CHILD_NONE);
    ck_assert_int_eq(cut->visits, 7);
    tree_free(&tree);
}
END_TEST

START_TEST(a_draw_is_worth_nothing_and_a_win_is_the_opposite_of_a_loss) {
    ck_assert_float_eq(margin_value(0, 8), 0);
    for (int margin = 1; margin <= 64; margin++) {
        ck_assert_float_eq(margin_value(margin, 8), -margin_value(-margin, 8));
        ck_assert_float_eq_tol(margin_value(margin, 8), 0.8 * tanh(margin / 20.0) + 0.2, 1e-5);
    }
}
END_TEST

static void love_wipeouts(Board board, int size, Prediction *prediction) {
    *prediction = (Prediction){0};
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1)
        if (wipeout_is_forced(board_play(board, bits_first(moves)), size))
            prediction->logits[bits_first(moves)] = 12;
}

// Six of Black's eight moves lose every disc.
START_TEST(a_move_that_is_known_to_lose_every_disc_is_shunned) {
    Error error;
    Game game;
    ASSERT_OK(transcript_parse("f5f4e3f2d3c3e2f1f3f6c4c5", 8, &game, &error));
    SearchTask task = {
        game.now.board, 8, {1 + 10 * _i, ROOT_PUCT, 0.7F}, .edition = SECOND_EDITION};
    SquareText move = square_text(search_with(love_wipeouts, task).move, 8);
    ck_assert(strcmp(move.text, "c6") == 0 || strcmp(move.text, "e1") == 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_move_that_is_known_to_lose_every_disc_is_shunned, 0, 4);
    tcase_add_test(tests, gumbel_target_matches_the_worked_example);
    tcase_add_test(tests, the_target_of_equal_moves_is_flatter_than_their_prior);
    tcase_add_loop_test(
        tests, revalued_moves_share_their_own_priors_however_often_they_were_visited, 0, 2);
    tcase_add_loop_test(tests, revaluing_survives_certain_results_and_a_search_without_visits, 0,
                        2);
    tcase_add_test(tests, halving_spends_its_budget_on_fewer_and_fewer_moves);
    tcase_add_test(tests, root_noise_keeps_a_distribution_with_the_right_spread);
    tcase_add_test(tests, temperature_draws_by_a_power_of_the_visits);
    tcase_add_loop_test(tests, extreme_logits_give_finite_priors_and_a_legal_move, 0, 2);
    tcase_add_loop_test(tests, values_keep_their_viewpoint_across_a_pass, 0, 2);
    tcase_add_loop_test(tests, a_long_search_without_a_net_finds_a_best_endgame_move, 0, 2);
    tcase_add_test(tests, a_kept_tree_goes_on_as_one_longer_search_would);
    tcase_add_test(tests, a_tree_is_kept_only_for_a_later_board_of_the_same_game);
    tcase_add_test(tests, a_kept_tree_is_cut_to_its_limit_and_keeps_what_its_edges_learned);
    tcase_add_test(tests, a_draw_is_worth_nothing_and_a_win_is_the_opposite_of_a_loss);
}
