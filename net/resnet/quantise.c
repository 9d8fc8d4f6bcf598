#include "net/resnet/quantise.h"

#include <math.h>

#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/kernels/arithmetic.h"
#include "net/resnet/policy_games.h"

enum { CALIBRATION_ROUNDS = 32, CALIBRATION_SEED = 1 };

// A channel that seems dead may only be rare, so each gets this share of its layer's range.
static const float LEAST_RANGE = 1.0F / 16;

// Widens ranges[width] to cover the size of each of values[rows][width].
static void cover(const float *restrict values, int rows, int width, float *restrict ranges) {
    for (; rows > 0; rows--, values += width)
        for (int i = 0; i < width; i++)
            ranges[i] = MAX(ranges[i], fabsf(values[i]));
}

// Fills the zeroed gains[depth][channels], so that each channel's largest input has the top level.
static void calibrate(const Layers *layers, const float *weights, float *gains) {
    int width = layers->kind.channels;
    PolicyGames games;
    policy_games_start(&games, layers->kind, weights, CALIBRATION_SEED);
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        policy_games_play_round(&games);
        for (int stage = 0; stage < layers->depth; stage++)
            cover(pass_tower_input(games.pass, stage), PASS_BOARDS * layers->cells, width,
                  gains + stage * width);
    }
    policy_games_end(&games);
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
