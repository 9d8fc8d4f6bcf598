// The forward and backward pass of the pattern net. It is included once for each instruction set.
#pragma once

#include "base/cpu.h"
#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/kernels/blas.h"
#include "net/pattern/lanes.h"
#include "net/pattern/passes.h"

static const float CEILING = (float)MAX_ACTIVATION / ACTIVATION_ONE;
static const float SUM_CEILING = (float)MAX_EMBED_SUM / EMBED_ONE;

// A row is summed in parts whose sums fit in registers.
enum { UNIT_LANES = UNITS / LANES, HELD_LANES = 8, PARTS = ROW_LANES / HELD_LANES };

// Meanwhile it fetches the rows of `upcoming`, the next example's features.
static void sum_rows(const float *rows, const Feature *features, int count, const Feature *upcoming,
                     int places, float *out) {
    for (int part = 0; part < PARTS; part++) {
        Lanes sums[HELD_LANES] = {{0}};
        for (int i = 0; i < count; i++) {
            if (i < places && i % PARTS == part)
                row_prefetch(rows + (size_t)(upcoming[i] / 8) * EMBED_WIDTH);
            const float *row = rows + (size_t)(features[i] / 8) * EMBED_WIDTH;
            const uint8_t *order = EMBED_ORDER[features[i] % 8] + part * EMBED_BLOCKS / PARTS;
            UNROLL(8)
            for (int j = 0; j < HELD_LANES; j++)
                sums[j] += ((const Lanes *)(row + order[j / BLOCK_LANES]))[j % BLOCK_LANES];
        }
        UNROLL(8)
        for (int j = 0; j < HELD_LANES; j++)
            ((Lanes *)out)[part * HELD_LANES + j] = sums[j];
    }
}

static inline float clip(float value, float ceiling) {
    return MIN(MAX(value, 0), ceiling);
}

static inline bool is_unclipped(float value, float ceiling) {
    return (value > 0) & (value < ceiling);
}

static void forward(Chunk *chunk, const Layout *layout, const float *weights) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    int count = chunk->count;
    for (int i = 0; i < count; i++)
        chunk->feature_counts[i] =
            layout_features(layout, chunk->examples[i].board, chunk->features[i]);
    for (int i = 0; i < count; i++) {
        sum_rows(weights + DENSE_WEIGHTS, chunk->features[i], chunk->feature_counts[i],
                 chunk->features[MIN(i + 1, count - 1)], layout->place_count, chunk->sums[i]);
        for (int j = 0; j < EMBED_WIDTH; j++) {
            float sum = chunk->sums[i][j] = clip(chunk->sums[i][j], SUM_CEILING);
            chunk->units[i][j] = sum * sum / 2;
        }
        memcpy(chunk->units[i] + EMBED_WIDTH, dense->hidden_bias, sizeof dense->hidden_bias);
    }
    // second[count][HIDDEN] += first[count][EMBED_WIDTH] x hidden'
    blas_multiply(count, HIDDEN, EMBED_WIDTH, matrix_plain(chunk->units, UNITS),
                  matrix_transposed(dense->hidden, EMBED_WIDTH), 1, chunk->units[0] + EMBED_WIDTH,
                  UNITS);
    for (int i = 0; i < count; i++)
        for (int j = EMBED_WIDTH; j < UNITS; j++)
            chunk->units[i][j] = clip(chunk->units[i][j], CEILING);
}

static inline float head_forward(const DenseWeights *dense, int head, const float *units) {
    Lanes sums[2] = {{0}};
    UNROLL(40)
    for (int j = 0; j < UNIT_LANES; j++)
        sums[j % 2] += ((const Lanes *)dense->head[head])[j] * ((const Lanes *)units)[j];
    return dense->head_bias[head] + lanes_sum(sums[0] + sums[1]);
}

static inline void head_backward(const DenseWeights *dense, int head, float slope,
                                 const float *units, Lanes *slopes, DenseWeights *gradient) {
    gradient->head_bias[head] += slope;
    UNROLL(40)
    for (int j = 0; j < UNIT_LANES; j++) {
        ((Lanes *)gradient->head[head])[j] += slope * ((const Lanes *)units)[j];
        slopes[j] += slope * ((const Lanes *)dense->head[head])[j];
    }
}

// An example has about ten heads: its legal moves and its phase. The rest are never computed.
static void run_heads(Chunk *chunk, int index, const DenseWeights *dense, int size) {
    const Example *example = &chunk->examples[index];
    const float *units = chunk->units[index];
    uint64_t legal = board_moves(example->board, size);
    int phase = value_head(example->board, size);
    float value = head_forward(dense, phase, units);
    float logits[SQUARES];
    for (uint64_t moves = legal; moves; moves &= moves - 1)
        logits[bits_first(moves)] = head_forward(dense, bits_first(moves), units);

    chunk->loss.policy += policy_loss(logits, example->policy, legal);
    chunk->loss.value += value_loss(&value, example->value);

    Lanes slopes[UNIT_LANES] = {{0}};
    head_backward(dense, phase, VALUE_WEIGHT * value, units, slopes, &chunk->gradient);
    for (uint64_t moves = legal; moves; moves &= moves - 1)
        head_backward(dense, bits_first(moves), logits[bits_first(moves)], units, slopes,
                      &chunk->gradient);
    UNROLL(40)
    for (int j = 0; j < UNIT_LANES; j++)
        ((Lanes *)chunk->slopes[index])[j] = slopes[j];
}

static void backward(Chunk *chunk, const DenseWeights *dense) {
    int count = chunk->count;
    float *second_slopes = chunk->slopes[0] + EMBED_WIDTH;
    for (int i = 0; i < count; i++) {
        for (int j = EMBED_WIDTH; j < UNITS; j++) {
            float slope = chunk->slopes[i][j];
            chunk->slopes[i][j] = is_unclipped(chunk->units[i][j], CEILING) ? slope : 0;
            chunk->gradient.hidden_bias[j - EMBED_WIDTH] += chunk->slopes[i][j];
        }
    }
    // hidden gradient[HIDDEN][EMBED_WIDTH] = second slopes' x first
    blas_multiply(HIDDEN, EMBED_WIDTH, count, matrix_transposed(second_slopes, UNITS),
                  matrix_plain(chunk->units, UNITS), 1, chunk->gradient.hidden[0], EMBED_WIDTH);
    // first slopes[count][EMBED_WIDTH] += second slopes x hidden
    blas_multiply(count, EMBED_WIDTH, HIDDEN, matrix_plain(second_slopes, UNITS),
                  matrix_plain(dense->hidden, EMBED_WIDTH), 1, chunk->slopes[0], UNITS);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < EMBED_WIDTH; j++)
            chunk->slopes[i][j] *= chunk->sums[i][j] < SUM_CEILING ? chunk->sums[i][j] : 0;
}

static void backprop(Chunk *chunk, const Layout *layout, const float *weights) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    forward(chunk, layout, weights);
    chunk->loss = (Loss){0};
    memset(&chunk->gradient, 0, sizeof chunk->gradient);
    for (int i = 0; i < chunk->count; i++)
        run_heads(chunk, i, dense, layout->size);
    backward(chunk, dense);
}
