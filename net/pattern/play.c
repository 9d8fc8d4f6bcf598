// The pattern net in whole numbers.
#include "net/pattern/play.h"

#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/portable_math.h"
#include "net/pattern/shape.h"

typedef struct {
    Layout *layout;
    const int8_t *embedding;
    Dense hidden, head;
    const float *head_scales;
} PatternNet;

static int pattern_describe(NetKind kind, Tensor *tensors) {
    const Tensor all[PATTERN_TENSORS] = {
        [EMBEDDING] = {"embedding", TENSOR_I8, {layout_rows(kind), EMBED_WIDTH}, 0, NULL},
        [HIDDEN_WEIGHT] = {"hidden.weight", TENSOR_I8, {HIDDEN, EMBED_WIDTH}, 0, NULL},
        [HIDDEN_BIAS] = {"hidden.bias", TENSOR_I32, {HIDDEN}, 0, NULL},
        [HEAD_WEIGHT] = {"head.weight", TENSOR_I8, {HEADS, UNITS}, 0, NULL},
        [HEAD_BIAS] = {"head.bias", TENSOR_I32, {HEADS}, 0, NULL},
        [HEAD_SCALE] = {"head.scale", TENSOR_SCALES, {HEADS}, 0x1p-14F, NULL},
    };
    memcpy(tensors, all, sizeof all);
    return PATTERN_TENSORS;
}

static void *pattern_open(NetKind kind, const Tensor *tensors) {
    PatternNet *net = memory_new(1, sizeof *net);
    net->layout = layout_new(kind);
    net->embedding = tensors[EMBEDDING].data;
    net->hidden =
        dense_new(EMBED_WIDTH, HIDDEN, tensors[HIDDEN_WEIGHT].data, tensors[HIDDEN_BIAS].data);
    net->head = (Dense){.inputs = UNITS,
                        .outputs = HEADS,
                        .weights = tensors[HEAD_WEIGHT].data,
                        .biases = tensors[HEAD_BIAS].data};
    net->head_scales = tensors[HEAD_SCALE].data;
    return net;
}

static void pattern_close(void *opened) {
    PatternNet *net = opened;
    free(net->layout);
    dense_free(&net->hidden);
    free(net);
}

CPU_CLONES static void activate_hidden(const int32_t *restrict sums, uint8_t *restrict units) {
    for (int i = 0; i < HIDDEN; i++)
        units[i] = activate(sums[i], HIDDEN_SHIFT);
}

static void prefetch_rows(const PatternNet *net, const Feature *features, int count) {
    for (int i = 0; i < count; i++) {
        const int8_t *row = net->embedding + (size_t)(features[i] / 8) * EMBED_WIDTH;
        __builtin_prefetch(row, 0, 2);
        __builtin_prefetch(row + 64, 0, 2);
    }
}

// The table is far larger than the cache, so all rows are asked for before any is needed.
static int find_rows(const PatternNet *net, Board board, uint64_t moves, Feature *features) {
    layout_patterns(net->layout, board, features);
    prefetch_rows(net, features, net->layout->place_count);
    return layout_add_others(net->layout, board, moves, features);
}

// Of the heads, only the legal moves' and the phase's are computed.
static float run_heads(const PatternNet *net, const Kernels *kernels, Board board, uint64_t moves,
                       const uint8_t *units, float *logits) {
    uint8_t heads[HEADS] = {(uint8_t)value_head(board, net->layout->size)};
    int32_t sums[HEADS];
    int count = 1;
    for (; moves; moves &= moves - 1)
        heads[count++] = (uint8_t)bits_first(moves);
    kernels->dense_chosen(&net->head, units, heads, count, sums);
    for (int i = 1; i < count; i++)
        logits[i - 1] = (float)sums[i] * net->head_scales[heads[i]];
    return (float)sums[0] * net->head_scales[heads[0]];
}

static float pattern_assess(const Evaluator *evaluator, Board board, uint64_t moves,
                            float *logits) {
    const PatternNet *net = evaluator->net;
    const Kernels *kernels = evaluator->kernels;
    Feature features[MAX_FEATURES];
    _Alignas(64) uint8_t units[UNITS];
    _Alignas(64) int32_t hidden[HIDDEN];
    kernels->embed(net->embedding, features, find_rows(net, board, moves, features), units);
    kernels->dense(&net->hidden, units, UNITS, 1, hidden);
    activate_hidden(hidden, units + EMBED_WIDTH);
    return run_heads(net, kernels, board, moves, units, logits);
}

static void pattern_evaluate(const void *opened, const Kernels *kernels, const Board *boards,
                             int count, Prediction *predictions) {
    const PatternNet *net = opened;
    Feature features[MODEL_BATCH][MAX_FEATURES];
    int feature_counts[MODEL_BATCH];
    uint64_t legal[MODEL_BATCH];
    for (int i = 0; i < count; i++) {
        legal[i] = board_moves(boards[i], net->layout->size);
        feature_counts[i] = find_rows(net, boards[i], legal[i], features[i]);
        int places = net->layout->place_count;
        prefetch_rows(net, features[i] + places, feature_counts[i] - places);
    }
    _Alignas(64) uint8_t units[MODEL_BATCH][UNITS];
    units[0][0] = 0; // gcc cannot see that the kernel fills them
    _Alignas(64) int32_t hidden[MODEL_BATCH][HIDDEN];
    for (int i = 0; i < count; i++)
        kernels->embed(net->embedding, features[i], feature_counts[i], units[i]);
    kernels->dense(&net->hidden, (const uint8_t *)units, UNITS, count, (int32_t *)hidden);
    for (int i = 0; i < count; i++) {
        activate_hidden(hidden[i], units[i] + EMBED_WIDTH);
        float logits[MAX_MOVES];
        float value = run_heads(net, kernels, boards[i], legal[i], units[i], logits);
        predictions[i] = (Prediction){.value = portable_tanh(value)};
        const float *logit = logits;
        for (uint64_t moves = legal[i]; moves; moves &= moves - 1)
            predictions[i].logits[bits_first(moves)] = *logit++;
    }
}

const Architecture PATTERN_ARCHITECTURE = {pattern_describe, pattern_open, pattern_close,
                                           pattern_evaluate, pattern_assess};
