#include "farm/play/signature.h"

#include "farm/play/runner.h"

enum { SIZE = 6, SEED = 1 };

static void add_game(Hasher *hasher, const Job *job, Model *model, const Kernels *kernels) {
    RunnerSetup setup = {
        .job = job, .models = {model, model}, .kernels = kernels, .games_at_once = 1};
    Runner *runner = runner_new(&setup);
    Game opening = game_start(SIZE);
    GameRecord record;
    Buffer bytes = {0};
    Error error;
    // Only outside engines and a stop flag can make a game fail.
    if (runner_play_one(runner, 0, &opening, &record, &error))
        record_encode(&record, &bytes);
    hasher_add(hasher, bytes.data, bytes.size);
    buffer_free(&bytes);
    runner_free(runner);
}

static void add_resnet(Hasher *hasher, const Kernels *kernels) {
    Model *model = model_synthetic_of((NetKind){NET_RESNET, SIZE, 1, CHANNEL_STEP}, SEED);
    Board boards[] = {board_start(), board_pass(board_start())};
    Prediction predictions[2];
    model_evaluate(model, kernels, boards, 2, predictions);
    hasher_add(hasher, predictions, sizeof predictions);
    model_release(model);
}

Hash signature_compute(const Kernels *kernels) {
    Model *model = model_synthetic(SIZE, SEED);
    Hasher hasher = hasher_start();
    Job job = {
        .kind = JOB_EPISODES,
        .size = SIZE,
        .seed = SEED,
        .players = {{.kind = PLAYER_NET, .exact = 8, .search = {12, ROOT_GUMBEL, 0.7F}},
                    {.kind = PLAYER_MINIMAX, .depth = 2}},
        .exploration = {4, 0.1F, 1, 12},
    };
    add_game(&hasher, &job, model, kernels);
    job.players[0].search.root = ROOT_PUCT;
    add_game(&hasher, &job, model, kernels);
    job.kind = JOB_MATCH;
    job.players[0] = player_default(PLAYER_GREEDY);
    add_game(&hasher, &job, model, kernels);
    model_release(model);
    add_resnet(&hasher, kernels);
    return hasher_finish(hasher);
}
