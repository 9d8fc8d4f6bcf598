#include <math.h>

#include "engine/formats/notation.h"
#include "engine/simple_players.h"
#include "farm/play/replay.h"
#include "farm/play/runner.h"
#include "farm/play/signature.h"
#include "tests/support/suite.h"

enum { SIZE = 6, GAMES = 20 };

typedef struct {
    const Job *job;
    uint32_t next;
    Hash hashes[GAMES];
} Games;

static bool next_game(void *context, uint32_t *index, Game *opening) {
    Games *games = context;
    *opening = game_start(SIZE);
    *index = games->next;
    return games->next < GAMES && ++games->next;
}

static void keep_game(void *context, const GameRecord *record, const TaskCost *cost) {
    Games *games = context;
    Buffer bytes = {0};
    record_encode(record, &bytes);
    games->hashes[record->index] = hash_of(bytes.data, bytes.size);
    ck_assert_uint_gt(cost->evaluations, 0);

    GameRecord decoded;
    Error error;
    ASSERT_OK(record_decode(bytes.data, bytes.size, &decoded, &error));
    ASSERT_OK(record_fits(&decoded, games->job, NULL, &error));
    for (size_t size = 0; size < bytes.size; size += 7)
        ck_assert(!record_decode(bytes.data, size, &decoded, &error));
    buffer_free(&bytes);
}

static Job episodes(RootRule root) {
    return (Job){JOB_EPISODES,
                 SIZE,
                 5,
                 {{.kind = PLAYER_NET, .exact = 6, .search = {16, root, 0.7F}}},
                 .exploration = {4, 0.1F, 1, 10, 0.25F}};
}

START_TEST(games_do_not_depend_on_how_many_are_played_at_once) {
    Job job = episodes((RootRule)_i);
    Model *model = model_synthetic(SIZE, 1);
    Games games[3] = {{.job = &job}, {.job = &job}, {.job = &job}};
    static const int AT_ONCE[] = {1, 3, RUNNER_GAMES};
    for (int i = 0; i < 3; i++) {
        Runner *runner =
            runner_new(&(RunnerSetup){&job, {model}, kernels_builtin(), AT_ONCE[i], .stop = NULL});
        Error error;
        ASSERT_OK(runner_play(runner, &(GameSource){next_game, keep_game, &games[i]}, &error));
        runner_free(runner);
        ck_assert_mem_eq(games[i].hashes, games[0].hashes, sizeof games[0].hashes);
    }
    model_release(model);
}
END_TEST

START_TEST(a_job_survives_encoding_and_nonsense_does_not) {
    Job job = episodes(ROOT_PUCT);
    Buffer bytes = {0};
    job_encode(&job, &bytes);
    Job decoded;
    Error error;
    Reader reader = reader_of(bytes.data, bytes.size);
    ASSERT_OK(job_decode(&reader, &decoded, &error));
    ck_assert(reader_done(&reader));
    ck_assert_int_eq(decoded.players[0].search.root, ROOT_PUCT);
    ck_assert_int_eq(decoded.exploration.temperature_moves, 10);

    bytes.data[0]++;
    reader = reader_of(bytes.data, bytes.size);
    ASSERT_FAILS(job_decode(&reader, &decoded, &error), ERROR_SYSTEM, "behaviour version");
    buffer_clear(&bytes);
    job.players[0].search.exploration = NAN;
    job_encode(&job, &bytes);
    reader = reader_of(bytes.data, bytes.size);
    ASSERT_FAILS(job_decode(&reader, &decoded, &error), ERROR_SYSTEM, "out of range");
    buffer_free(&bytes);
}
END_TEST

// Ledgers know jobs by these bytes, and drop the games of a job whose bytes have changed.
START_TEST(jobs_of_the_first_release_keep_their_bytes) {
    Job job = {
        JOB_EPISODES, 8, 1, {player_default(PLAYER_NET)}, .exploration = {12, 0.01F, 1, 20, 0}};
    Buffer bytes = {0};
    job_encode(&job, &bytes);
    ck_assert_str_eq(hash_text(hash_of(bytes.data, bytes.size)).text,
                     "2ceff993a903f28eeb5bd92ad1dc51078a7610e28423608584c028e55fdad4e9");
    job.exploration.greedy_share = 0.5F;
    buffer_clear(&bytes);
    job_encode(&job, &bytes);
    Reader reader = reader_of(bytes.data, bytes.size);
    Error error;
    ASSERT_OK(job_decode(&reader, &job, &error));
    ck_assert(reader_done(&reader) && job.exploration.greedy_share == 0.5F);
    buffer_free(&bytes);
}
END_TEST

// If this fails, games have changed: raise BEHAVIOUR_VERSION along with the text here.
START_TEST(the_signature_is_the_known_one) {
    ck_assert_int_eq(BEHAVIOUR_VERSION, 1);
    ck_assert_str_eq(hash_text(signature_compute(kernels_builtin())).text,
                     "dc91b2ff6344b8998ec80842497fb320d1b6b9b1f71805c0c257aca8858b213b");
}
END_TEST

START_TEST(a_greedy_sides_moves_count_only_if_it_wins) {
    Job job = {
        JOB_EPISODES, 6, 1, {player_default(PLAYER_NET)}, .exploration = {4, .greedy_share = 1}};
    job.players[0].search.simulations = 2;
    Model *model = model_synthetic(6, 1);
    Runner *runner = runner_new(&(RunnerSetup){&job, {model}, kernels_builtin(), 1, .stop = NULL});
    int wins = 0, discounted = 0;
    for (uint32_t index = 0; index < 40; index++) {
        GameRecord record;
        Error error;
        ASSERT_OK(runner_play_one(runner, index, NULL, &record, &error));
        bool has_won = record_first_margin(&record) > 0;
        wins += has_won;
        for (int ply = record.opening_length; ply < record.game.length; ply++) {
            Position now = game_prefix(&record.game, ply).now;
            bool is_greedy = now.mover == record_first_colour(&record) && ply < 12;
            ck_assert(!is_greedy || record.game.moves[ply] == greedy_move(now.board, 6));
            ck_assert(!record.targets[ply].random || (is_greedy && !has_won));
            discounted += record.targets[ply].random;
        }
    }
    ck_assert(wins > 0 && discounted > 0);
    runner_free(runner);
    model_release(model);
}
END_TEST

// Perfect play gives every position its true value, whoever moves and however often they pass.
START_TEST(replayed_examples_have_the_movers_value_and_a_best_move_under_any_symmetry) {
    Job job = {
        JOB_EPISODES, 4, 1, {{.kind = PLAYER_NET, .exact = 16}}, .exploration = {6, 0.3F, 0, 0, 0}};
    Model *model = model_synthetic(4, 1);
    Runner *runner = runner_new(&(RunnerSetup){&job, {model}, kernels_builtin(), 1, .stop = NULL});
    Replay *replay = replay_new(4, 1, 200, 1000);
    Error error;
    for (uint32_t index = 0; index < 100; index++) {
        GameRecord record;
        ASSERT_OK(runner_play_one(runner, index, NULL, &record, &error));
        replay_add(replay, &record);
    }
    ck_assert_uint_gt(replay_total(replay), 1200);
    Solver *solver = solver_new(NULL);
    Random random = random_stream(1, 0, 0);
    for (int i = 0; i < 500; i++) {
        Example example;
        replay_draw(replay, 200, &random, &example);
        int score = solver_score(solver, example.board, 4);
        ck_assert_float_eq_tol(example.value, margin_value(score, 4), 1e-4F);
        int move = 0;
        while (example.policy[move] < 0.9F)
            move++;
        ck_assert_int_eq(-solver_score(solver, board_play(example.board, move), 4), score);
    }
    solver_free(solver);
    replay_free(replay);
    runner_free(runner);
    model_release(model);
}
END_TEST

START_TEST(the_result_reaches_back_across_a_pass_with_the_right_sign) {
    GameRecord record = {.has_targets = true};
    Error error;
    ASSERT_OK(transcript_parse("d3c3b3b2f5a3a1c1e3", 8, &record.game, &error));
    // Every search agrees with the final count, so every mix of them must too.
    Position position = record.game.start;
    float for_black = margin_value(position_margin(&record.game.now, BLACK), 8);
    for (int ply = 0; ply < record.game.length; ply++) {
        float value = position.mover == BLACK ? for_black : -for_black;
        record.targets[ply].value = (int16_t)(value * TARGET_VALUE_ONE);
        position_play(&position, record.game.moves[ply]);
    }
    Replay *replay = replay_new(8, 1, 100, 0);
    replay_add(replay, &record);
    Random random = random_stream(1, 0, 0);
    for (int i = 0; i < 100; i++) {
        Example example;
        replay_draw(replay, 9, &random, &example);
        int ply = bits_count(example.board.own | example.board.other) - 4;
        bool black = ply % 2 == 0 && ply < 8;
        ck_assert_float_eq_tol(example.value, black ? for_black : -for_black, 1e-3F);
    }
    ck_assert_float_gt(fabsf(for_black), 0.2F);
    replay_free(replay);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, jobs_of_the_first_release_keep_their_bytes);
    tcase_add_test(tests, a_greedy_sides_moves_count_only_if_it_wins);
    tcase_add_loop_test(tests, games_do_not_depend_on_how_many_are_played_at_once, 0, 2);
    tcase_add_test(tests, a_job_survives_encoding_and_nonsense_does_not);
    tcase_add_test(tests, the_signature_is_the_known_one);
    tcase_add_test(tests,
                   replayed_examples_have_the_movers_value_and_a_best_move_under_any_symmetry);
    tcase_add_test(tests, the_result_reaches_back_across_a_pass_with_the_right_sign);
}
