#include "farm/play/signature.h"

#include <pthread.h>

#include "base/memory.h"
#include "farm/play/replay.h"
#include "farm/play/runner.h"

enum { SIZE = 6, SEED = 1 };
static const NetKind KIND = {NET_PATTERN2, SIZE, 0, 0};

static void add_game(Hasher *hasher, const Job *job, Model *model, const Kernels *kernels,
                     Replay *replay) {
    RunnerSetup setup = {
        .job = job, .models = {model, model}, .kernels = kernels, .games_at_once = 1};
    Runner *runner = runner_new(&setup);
    Game opening = game_start(SIZE);
    GameRecord record;
    Buffer bytes = {0};
    Error error;
    // Only outside engines and a stop flag can make a game fail.
    if (runner_play_one(runner, 0, &opening, &record, &error)) {
        record_encode(&record, &bytes);
        if (record.has_targets)
            replay_add(replay, &record);
    }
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

// A few steps of a learner, from the model's rows.
static void add_training(Hasher *hasher, const Model *model, const Replay *replay) {
    const Tensor *rows = &model_tensors(model, NULL)[EMBEDDING];
    SnapshotShape shape = snapshot_shape((size_t)layout_rows(KIND));
    uint8_t *snapshot = memory_new_table(shape.size, 1);
    Random random = random_stream(SEED, 0, 0);
    for (int i = 0; i < DENSE_WEIGHTS; i++)
        ((float *)snapshot)[i] = (random_unit(&random) - 0.5F) / 8;
    memcpy(snapshot + shape.rows_at, rows->data, tensor_bytes(rows));
    Share share = {.round = {KIND, .learners = 1, .batch = 23, .rate = 1e-3F, .uses = 1},
                   .snapshot = reader_of(snapshot, shape.size),
                   .positions = replay_positions(replay),
                   .examples = replay_held(replay),
                   .seed = SEED};
    Buffer change = {0};
    Loss loss;
    if (share_train(&share, &change, &loss, &(Error){0})) {
        hasher_add(hasher, change.data, change.size);
        hasher_add(hasher, &loss, sizeof loss);
    }
    buffer_free(&change);
    free(snapshot);
}

Hash signature_compute(const Kernels *kernels) {
    Model *model = model_synthetic_of(KIND, SEED);
    Hasher hasher = hasher_start();
    Replay *replay = replay_new(SIZE, 1, 2 * (size_t)SQUARES, 0);
    Job job = {
        .kind = JOB_EPISODES,
        .size = SIZE,
        .seed = SEED,
        .players = {{.kind = PLAYER_NET, .exact = 8, .search = {12, ROOT_GUMBEL, 0.7F}},
                    {.kind = PLAYER_MINIMAX, .depth = 2}},
        .exploration = {4, 0.1F, 1, 12, 0},
    };
    add_game(&hasher, &job, model, kernels, replay);
    job.players[0].search.root = ROOT_PUCT;
    add_game(&hasher, &job, model, kernels, replay);
    job.kind = JOB_MATCH;
    job.players[0] = player_default(PLAYER_GREEDY);
    add_game(&hasher, &job, model, kernels, replay);
    add_training(&hasher, model, replay);
    replay_free(replay);
    model_release(model);
    add_resnet(&hasher, kernels);
    return hasher_finish(hasher);
}

static Hash builtin;

static void compute_builtin(void) {
    builtin = signature_compute(kernels_builtin());
}

Hash signature_builtin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_builtin);
    return builtin;
}
