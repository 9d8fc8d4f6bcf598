#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/simple_players.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

static void assert_same(Solution actual, Solution expected) {
    ck_assert_int_eq(actual.score, expected.score);
    ck_assert_int_eq(actual.move, expected.move);
}

static Solution solve_afresh(Board board, int size) {
    Solver *solver = solver_new_portable(NULL);
    Solution solution = solver_solve(solver, board, size);
    solver_free(solver);
    return solution;
}

START_TEST(matches_naive_negamax) {
    Solver *solvers[] = {solver_new(NULL), solver_new_portable(NULL)};
    Random random = {3};
    for (int i = 0; i < 1080; i++) {
        int size = 4 + i % 3 * 2;
        int empties = i / 6 % (i < 270 ? 9 : 7);
        Board board = i % 2 ? scattered_board(size, empties, &random)
                            : random_game(size, empties, &random).now.board;
        Solution expected = naive_solve(board, size);
        for (size_t k = 0; k < COUNT_OF(solvers); k++) {
            assert_same(solver_solve(solvers[k], board, size), expected);
            ck_assert_int_eq(solver_score(solvers[k], board, size), expected.score);
        }
    }
    solver_free(solvers[0]);
    solver_free(solvers[1]);
}
END_TEST

// Too deep for the naive twin, so plain alpha-beta checks the table, aspiration and stability.
static int alpha_beta(Board board, int size, int alpha, int beta) {
    uint64_t moves = board_moves(board, size);
    if (!moves)
        return board_moves(board_pass(board), size)
                   ? -alpha_beta(board_pass(board), size, -beta, -alpha)
                   : board_margin(board, size);
    for (; moves && alpha < beta; moves &= moves - 1) {
        int score = -alpha_beta(board_play(board, bits_first(moves)), size, -beta, -alpha);
        alpha = MAX(alpha, score);
    }
    return alpha;
}

START_TEST(matches_plain_alpha_beta) {
    Solver *solver = solver_new(NULL);
    Random random = {4};
    for (int i = 0; i < 120; i++) {
        int size = 4 + i % 3 * 2;
        int empties = 9 + i / 6 % 4;
        Board board = i % 2 ? scattered_board(size, empties, &random)
                            : random_game(size, empties, &random).now.board;
        ck_assert_int_eq(solver_score(solver, board, size),
                         alpha_beta(board, size, -SQUARES, SQUARES));
    }
    solver_free(solver);
}
END_TEST

START_TEST(white_wins_four_by_four_11_to_3) {
    Solver *solver = solver_new(NULL);
    ck_assert_int_eq(solver_score(solver, board_start(), 4), -10);
    ck_assert_int_eq(naive_solve(board_start(), 4).score, -10);
    Position now = position_start(4);
    while (!position_is_over(&now))
        position_play(&now, solver_solve(solver, now.board, 4).move);
    ck_assert_int_eq(bits_count(position_discs(&now, WHITE)), 11);
    ck_assert_int_eq(bits_count(position_discs(&now, BLACK)), 3);
    solver_free(solver);
}
END_TEST

// Joel Feinstein's line of perfect play (1993). Solving from the start takes too long for a test,
// so this proves the line from its tenth move on and takes the moves before that on trust.
START_TEST(white_wins_six_by_six_20_to_16_along_the_published_line) {
    Error error;
    Game game;
    ASSERT_OK(transcript_parse("c2b4c5d2e4e3d1c1b1d5d6f4b3b2f3f2e2b6a4c6a6a2b5a5e6e5a3a1f5f6e1f1",
                               6, &game, &error));
    ck_assert_int_eq(bits_count(position_discs(&game.now, WHITE)), 20);
    ck_assert_int_eq(bits_count(position_discs(&game.now, BLACK)), 16);
    Solver *solver = solver_new(NULL);
    for (int length = 9; length <= game.length; length++) {
        Position now = game_prefix(&game, length).now;
        ck_assert_int_eq(solver_score(solver, now.board, 6), now.mover == WHITE ? 4 : -4);
    }
    solver_free(solver);
}
END_TEST

START_TEST(earlier_calls_change_nothing) {
    Solver *solver = solver_new(NULL);
    Random random = {5};
    for (int i = 0; i < 20; i++) {
        int size = i % 2 ? 8 : 6;
        Game game = random_game(size, 0, &random);
        for (int length = size * size - 18; length <= game.length; length++) {
            Board board = game_prefix(&game, length).now.board;
            assert_same(solver_solve(solver, board, size), solve_afresh(board, size));
        }
    }
    solver_free(solver);
}
END_TEST

// The same discs on another board are another position: this wipe-out scores all its squares.
START_TEST(sizes_do_not_share_entries) {
    Solver *solver = solver_new(NULL);
    Board board = {.own = square_bit(27), .other = square_bit(28)};
    for (int i = 0; i < 6; i++) {
        int size = 4 + i % 3 * 2;
        assert_same(solver_solve(solver, board, size), naive_solve(board, size));
    }
    solver_free(solver);
}
END_TEST

static void *stop_soon(void *stop) {
    clock_sleep(0.002);
    atomic_store((atomic_bool *)stop, true);
    return NULL;
}

// The test holds wherever the stop lands; the delay only makes the middle of a search likely.
START_TEST(a_stopped_call_leaves_nothing_wrong) {
    atomic_bool stop = false;
    Solver *solver = solver_new(&stop);
    Random random = {6};
    for (int i = 0; i < 8; i++) {
        Board board = random_game(8, 16, &random).now.board;
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, stop_soon, &stop), 0);
        solver_solve(solver, board, 8);
        pthread_join(thread, NULL);
        stop = false;
        assert_same(solver_solve(solver, board, 8), solve_afresh(board, 8));
    }
    stop = true;
    ck_assert(board_moves(board_start(), 8) &
              square_bit(solver_solve(solver, board_start(), 8).move));
    solver_free(solver);
}
END_TEST

static bool solve_until(Solver *solver, Board board, double deadline, Solution *solution) {
    Endgame endgame = endgame_of(board, 8);
    endgame.deadline = deadline;
    return solver_find_move(solver, &endgame, solution);
}

START_TEST(a_deadline_ends_a_call_and_leaves_nothing_wrong) {
    Solver *solver = solver_new(NULL);
    Solution solution;
    ck_assert(!solve_until(solver, board_start(), clock_seconds() + 0.01, &solution));
    Random random = {7};
    for (int i = 0; i < 8; i++) {
        Board board = random_game(8, 15, &random).now.board;
        Solution expected = solve_afresh(board, 8);
        if (solve_until(solver, board, clock_seconds() + 0.0002 * i, &solution))
            assert_same(solution, expected);
        ck_assert(solve_until(solver, board, clock_seconds() + 3600, &solution));
        assert_same(solution, expected);
    }
    solver_free(solver);
}
END_TEST

START_TEST(a_past_deadline_is_seen_before_any_costly_node) {
    Solver *solver = solver_new(NULL);
    int score;
    Endgame endgame = endgame_of(board_start(), 8);
    endgame.deadline = clock_seconds();
    ck_assert(!solver_find_score(solver, &endgame, &score));
    ck_assert_uint_le(solver_nodes(solver), 1);
    solver_free(solver);
}
END_TEST

START_TEST(limits_guesses_and_favourites_keep_the_answer_right) {
    Solver *solver = solver_new(NULL);
    Random random = {8};
    for (int i = 0; i < 300; i++) {
        int size = 4 + i % 3 * 2, squares = size * size;
        Board board = random_game(size, 1 + i % 12, &random).now.board;
        int score = solve_afresh(board, size).score;
        uint64_t moves = board_moves(board, size);
        Endgame endgame = endgame_of(board, size);
        endgame.lowest += 2 * (int)random_below(&random, (uint32_t)squares / 2);
        endgame.highest =
            endgame.lowest + 2 + 2 * (int)random_below(&random, (uint32_t)squares / 2);
        endgame.guess = (int)random_below(&random, 129) - 64;
        endgame.favourite = moves ? random_move(board, size, &random) : PASS;
        endgame.any_best = i % 2;
        int expected = MIN(MAX(score, endgame.lowest), endgame.highest), found;
        Solution solution;
        ck_assert(solver_find_move(solver, &endgame, &solution));
        ck_assert(solver_find_score(solver, &endgame, &found));
        ck_assert(solution.score == expected && found == expected);
        if (moves && expected > endgame.lowest)
            ck_assert_int_ge(-solver_score(solver, board_play(board, solution.move), size),
                             expected);
        int bound = solver_bound(solver, board, size, endgame.highest);
        ck_assert(score >= endgame.highest ? bound >= endgame.highest && bound <= score
                                           : bound < endgame.highest && bound >= score);
    }
    solver_free(solver);
}
END_TEST

START_TEST(a_bound_is_a_score_even_if_the_target_is_not) {
    Solver *solver = solver_new(NULL);
    Board board = {.own = 0x00ffffffffffff80U, .other = square_bit(6)};
    ck_assert_int_eq(solver_bound(solver, board, 8, 66), 64);
    ck_assert_int_eq(solver_bound(solver, board_pass(board), 8, -64), -64);
    solver_free(solver);
}
END_TEST

static void mislead(void *context, Board board, int alpha, Move *moves, int count) {
    (void)board, (void)alpha;
    for (int i = 0; i < count; i++)
        moves[i].promise += (int)random_below(context, 4 * MOBILITY);
}

START_TEST(threads_and_guides_change_no_answer) {
    enum { THREADS = 3 };
    Error error;
    ThreadPool *pool = thread_pool_new(THREADS, &error);
    ASSERT_OK(pool);
    Random streams[THREADS] = {{1}, {2}, {3}}, random = {9};
    Guide guides[THREADS];
    for (int i = 0; i < THREADS; i++)
        guides[i] = (Guide){mislead, &streams[i], 12};
    Solver *solver = solver_new_team(NULL, pool, THREADS, _i ? guides : NULL);
    for (int i = 0; i < (THREADED_TESTS_ONLY ? 2 : 10); i++) {
        Board board = random_game(8, 16, &random).now.board;
        Solution cut;
        solve_until(solver, board, clock_seconds() + 0.0005 * i, &cut);
        assert_same(solver_solve(solver, board, 8), solve_afresh(board, 8));
    }
    solver_free(solver);
    thread_pool_free(pool);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, threads_and_guides_change_no_answer, 0, 2);
    tcase_add_test(tests, a_stopped_call_leaves_nothing_wrong);
    if (THREADED_TESTS_ONLY)
        return;
    tcase_add_test(tests, a_past_deadline_is_seen_before_any_costly_node);
    tcase_add_test(tests, a_deadline_ends_a_call_and_leaves_nothing_wrong);
    tcase_add_test(tests, limits_guesses_and_favourites_keep_the_answer_right);
    tcase_add_test(tests, a_bound_is_a_score_even_if_the_target_is_not);
    tcase_add_test(tests, matches_naive_negamax);
    tcase_add_test(tests, matches_plain_alpha_beta);
    tcase_add_test(tests, white_wins_four_by_four_11_to_3);
    tcase_add_test(tests, white_wins_six_by_six_20_to_16_along_the_published_line);
    tcase_add_test(tests, earlier_calls_change_nothing);
    tcase_add_test(tests, sizes_do_not_share_entries);
}
