#include "net/resnet/quantise.h"

#include <math.h>

#include "base/memory.h"
#include "engine/game.h"
#include "net/architecture/learner.h"
#include "net/kernels/arithmetic.h"
#include "net/resnet/pass.h"

enum { CALIBRATION_ROUNDS = 32, CALIBRATION_SEED = 1, COMPARISON_SEED = 2 };

// A channel that seems dead may only be rare, so each gets this share of its layer's range.
static const float LEAST_RANGE = 1.0F / 16;

// Games that the float net plays side by side, drawing its moves from its policy.
typedef struct {
    FloatNet net;
    Pass *pass;
    Random random;
    Position positions[PASS_BOARDS];
    Board boards[PASS_BOARDS]; // of the last round
    Prediction outputs[PASS_BOARDS];
} Games;

// `random` adds the noise that makes it a draw from the policy; NULL gives the best move.
static int choose(const Prediction *prediction, uint64_t legal, Random *random) {
    int best = bits_first(legal);
    float top = -INFINITY;
    for (; legal; legal &= legal - 1) {
        float logit = prediction->logits[bits_first(legal)] + (random ? random_gumbel(random) : 0);
        if (logit > top)
            top = logit, best = bits_first(legal);
    }
    return best;
}

static void play(Position *position, const Prediction *prediction, Random *random) {
    position_play(position, choose(prediction, position_moves(position), random));
    if (position_is_over(position))
        *position = position_start(position->size);
}

// Random openings of growing length spread the games over all phases.
static void games_start(Games *games, NetKind kind, const float *weights, uint64_t seed) {
    games->net = float_net_new(kind, weights);
    games->pass = pass_new(&games->net);
    games->random = random_stream(seed, 0, 0);
    for (int i = 0; i < PASS_BOARDS; i++) {
        games->positions[i] = position_start(kind.size);
        for (int ply = 0; ply < i * kind.size * kind.size / (2 * PASS_BOARDS); ply++)
            play(&games->positions[i], &(Prediction){0}, &games->random);
    }
}

static void games_play_round(Games *games) {
    for (int i = 0; i < PASS_BOARDS; i++)
        games->boards[i] = games->positions[i].board;
    pass_forward(games->pass, games->boards, PASS_BOARDS, games->outputs);
    for (int i = 0; i < PASS_BOARDS; i++)
        play(&games->positions[i], &games->outputs[i], &games->random);
}

static void games_end(Games *games) {
    pass_free(games->pass);
    float_net_free(&games->net);
}

// Widens ranges[width] to cover the size of each of values[rows][width].
static void cover(const float *restrict values, int rows, int width, float *restrict ranges) {
    for (; rows > 0; rows--, values += width)
        for (int i = 0; i < width; i++)
            ranges[i] = MAX(ranges[i], fabsf(values[i]));
}

// Fills the zeroed gains[depth][channels], so that each channel's largest input has the top level.
static void calibrate(const Layers *layers, const float *weights, float *gains) {
    int width = layers->kind.channels;
    Games games;
    games_start(&games, layers->kind, weights, CALIBRATION_SEED);
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        games_play_round(&games);
        for (int stage = 0; stage < layers->depth; stage++)
            cover(pass_tower_input(games.pass, stage), PASS_BOARDS * layers->cells, width,
                  gains + stage * width);
    }
    games_end(&games);
    for (int stage = 0; stage < layers->depth; stage++, gains += width) {
        float widest = 0;
        cover(gains, width, 1, &widest);
        for (int i = 0; i < width; i++)
            gains[i] = MIN(MAX_REAL, MAX_LEVEL / MAX(gains[i], LEAST_RANGE * widest + 1e-9F));
    }
}

// Each output has its own scale, which gives its largest weight the full range.
static void quantise_stage(const float *weights, int width, const float *gains, int8_t *whole,
                           float *scales) {
    int count = TAPS * width * width;
    float *scaled = memory_new((size_t)count, sizeof *scaled);
    for (int i = 0; i < count; i++)
        scaled[i] = weights[i] / gains[i / width % width];
    cover(scaled, TAPS * width, width, scales);
    for (int out = 0; out < width; out++)
        scales[out] = MAX(scales[out] / MAX_WEIGHT, 1e-20F);
    for (int i = 0; i < count; i++)
        scaled[i] /= scales[i % width];
    quantise_weights(scaled, (size_t)count, 1, whole);
    free(scaled);
}

static float *stage_row(const Tensor *tensor, int stage) {
    return (float *)tensor->data + stage * tensor->shape[1];
}

static int8_t *stage_weights(const Tensor *tensors, int stage) {
    const Tensor *tensor = &tensors[TOWER_WEIGHT];
    return (int8_t *)tensor->data + stage * TAPS * tensor->shape[2] * tensor->shape[3];
}

// Where the floats have the tensor of one of the ends.
static size_t end_place(const Layers *layers, int tensor) {
    return tensor % 2 ? layers->all[tensor / 2].biases : layers->all[tensor / 2].weights;
}

void resnet_quantise(NetKind kind, const float *weights, const Tensor *tensors) {
    Layers layers = layers_of(kind);
    for (int i = 0; i < TOWER_WEIGHT; i++)
        memcpy(tensors[i].data, weights + end_place(&layers, i), tensor_bytes(&tensors[i]));
    calibrate(&layers, weights, tensors[TOWER_GAIN].data);
    for (int stage = 0; stage < layers.depth; stage++) {
        const Layer *layer = &layers.all[LAYER_TOWER + stage];
        quantise_stage(weights + layer->weights, kind.channels,
                       stage_row(&tensors[TOWER_GAIN], stage), stage_weights(tensors, stage),
                       stage_row(&tensors[TOWER_SCALE], stage));
        memcpy(stage_row(&tensors[TOWER_BIAS], stage), weights + layer->biases,
               (size_t)kind.channels * sizeof(float));
    }
}

void resnet_dequantise(NetKind kind, const Tensor *tensors, float *weights) {
    Layers layers = layers_of(kind);
    int width = kind.channels;
    for (int i = 0; i < TOWER_WEIGHT; i++)
        memcpy(weights + end_place(&layers, i), tensors[i].data, tensor_bytes(&tensors[i]));
    for (int stage = 0; stage < layers.depth; stage++) {
        const Layer *layer = &layers.all[LAYER_TOWER + stage];
        const int8_t *whole = stage_weights(tensors, stage);
        const float *scales = stage_row(&tensors[TOWER_SCALE], stage);
        const float *gains = stage_row(&tensors[TOWER_GAIN], stage);
        for (int i = 0; i < TAPS * width * width; i++)
            weights[layer->weights + (size_t)i] =
                (float)whole[i] * scales[i % width] * gains[i / width % width];
        memcpy(weights + layer->biases, stage_row(&tensors[TOWER_BIAS], stage),
               (size_t)width * sizeof(float));
    }
}

QuantisingCost resnet_quantising_cost(const Model *model, const float *weights, int positions) {
    _Static_assert((int)PASS_BOARDS <= (int)MODEL_BATCH, "a round is one batch");
    NetKind kind = model_kind(model);
    const Kernels *kernels = kernels_builtin();
    QuantisingCost cost = {0};
    Games games;
    games_start(&games, kind, weights, COMPARISON_SEED);
    while (cost.positions < positions) {
        games_play_round(&games);
        Prediction whole[PASS_BOARDS];
        model_evaluate(model, kernels, games.boards, PASS_BOARDS, whole);
        for (int i = 0; i < PASS_BOARDS && cost.positions < positions; i++) {
            uint64_t legal = board_moves(games.boards[i], kind.size);
            if (bits_count(legal) < 2)
                continue;
            cost.positions++;
            cost.changed_moves +=
                choose(&whole[i], legal, NULL) != choose(&games.outputs[i], legal, NULL);
            cost.value_error += fabsf(whole[i].value - portable_tanh(games.outputs[i].value));
        }
    }
    games_end(&games);
    cost.changed_moves /= positions;
    cost.value_error /= positions;
    return cost;
}
