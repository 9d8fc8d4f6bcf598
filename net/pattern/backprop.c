#include "net/pattern/backprop.h"

#include "base/cpu.h"
#include "base/memory.h"
#include "net/blas.h"
#include "net/learner.h"

static const float CEILING = (float)MAX_ACTIVATION / ACTIVATION_ONE;

// Meanwhile it fetches the rows of `upcoming`, the next example's features.
CPU_CLONES static void sum_rows(const float *rows, const Feature *features, int count,
                                const Feature *upcoming, int places, float *out) {
    // Half of the blocks at a time, so that the sums fit in registers.
    for (int first = 0; first < EMBED_BLOCKS; first += EMBED_BLOCKS / 2) {
        Lanes sums[ROW_LANES / 2] = {{0}};
        for (int i = 0; i < count; i++) {
            if (i < places && i % 2 == (first > 0))
                row_prefetch(rows + (size_t)(upcoming[i] / 8) * EMBED_WIDTH);
            const float *row = rows + (size_t)(features[i] / 8) * EMBED_WIDTH;
            const uint8_t *order = EMBED_ORDER[features[i] % 8] + first;
            for (int j = 0; j < ROW_LANES / 2; j++)
                sums[j] += ((const Lanes *)(row + order[j / BLOCK_LANES]))[j % BLOCK_LANES];
        }
#pragma GCC unroll 8
        for (int j = 0; j < ROW_LANES / 2; j++)
            ((Lanes *)out)[first * BLOCK_LANES + j] = sums[j];
    }
}

CPU_CLONES static void clip(float *units, int count) {
    for (int i = 0; i < count; i++)
        units[i] = MIN(MAX(units[i], 0), CEILING);
}

CPU_CLONES static void clip_back(const float *restrict units, float *restrict slopes, int count) {
    for (int i = 0; i < count; i++)
        slopes[i] = ((units[i] > 0) & (units[i] < CEILING)) ? slopes[i] : 0;
}

static void add_to(float *restrict sums, const float *restrict values, int count) {
    for (int i = 0; i < count; i++)
        sums[i] += values[i];
}

static Matrix plain(const void *data, int stride) {
    return (Matrix){data, stride, false};
}

static Matrix transposed(const void *data, int stride) {
    return (Matrix){data, stride, true};
}

static void forward(Chunk *chunk, const Layout *layout, const float *weights) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    int count = chunk->count;
    for (int i = 0; i < count; i++)
        chunk->feature_counts[i] =
            layout_features(layout, chunk->examples[i].board, chunk->features[i]);
    for (int i = 0; i < count; i++) {
        sum_rows(weights + DENSE_WEIGHTS, chunk->features[i], chunk->feature_counts[i],
                 chunk->features[MIN(i + 1, count - 1)], layout->place_count, chunk->units[i]);
        clip(chunk->units[i], EMBED_WIDTH);
        memcpy(chunk->units[i] + EMBED_WIDTH, dense->hidden_bias, sizeof dense->hidden_bias);
        memcpy(chunk->heads[i], dense->head_bias, sizeof dense->head_bias);
    }
    // second[count][HIDDEN] += first[count][EMBED_WIDTH] x hidden'
    blas_multiply(count, HIDDEN, EMBED_WIDTH, plain(chunk->units, UNITS),
                  transposed(dense->hidden, EMBED_WIDTH), 1, chunk->units[0] + EMBED_WIDTH, UNITS);
    for (int i = 0; i < count; i++)
        clip(chunk->units[i] + EMBED_WIDTH, HIDDEN);
    // heads[count][HEADS] += units[count][UNITS] x head'
    blas_multiply(count, HEADS, UNITS, plain(chunk->units, UNITS), transposed(dense->head, UNITS),
                  1, chunk->heads[0], HEADS);
}

static void measure(Chunk *chunk, int size) {
    chunk->loss = (Loss){0};
    for (int i = 0; i < chunk->count; i++) {
        const Example *example = &chunk->examples[i];
        float *heads = chunk->heads[i];
        int head = value_head(example->board, size);
        float value = heads[head];
        chunk->loss.policy +=
            policy_loss(heads, example->policy, board_moves(example->board, size));
        chunk->loss.value += value_loss(&value, example->value);
        memset(heads + SQUARES, 0, PHASES * sizeof *heads);
        heads[head] = VALUE_WEIGHT * value;
    }
}

static void backward(Chunk *chunk, const DenseWeights *dense) {
    DenseWeights *gradient = &chunk->gradient;
    int count = chunk->count;
    float *second_slopes = chunk->slopes[0] + EMBED_WIDTH;
    // head gradient[HEADS][UNITS] = heads' x units;  slopes[count][UNITS] = heads x head
    blas_multiply(HEADS, UNITS, count, transposed(chunk->heads, HEADS), plain(chunk->units, UNITS),
                  0, gradient->head[0], UNITS);
    blas_multiply(count, UNITS, HEADS, plain(chunk->heads, HEADS), plain(dense->head, UNITS), 0,
                  chunk->slopes[0], UNITS);
    memset(gradient->head_bias, 0, sizeof gradient->head_bias);
    memset(gradient->hidden_bias, 0, sizeof gradient->hidden_bias);
    for (int i = 0; i < count; i++) {
        clip_back(chunk->units[i] + EMBED_WIDTH, chunk->slopes[i] + EMBED_WIDTH, HIDDEN);
        add_to(gradient->head_bias, chunk->heads[i], HEADS);
        add_to(gradient->hidden_bias, chunk->slopes[i] + EMBED_WIDTH, HIDDEN);
    }
    // hidden gradient[HIDDEN][EMBED_WIDTH] = second slopes' x first
    blas_multiply(HIDDEN, EMBED_WIDTH, count, transposed(second_slopes, UNITS),
                  plain(chunk->units, UNITS), 0, gradient->hidden[0], EMBED_WIDTH);
    // first slopes[count][EMBED_WIDTH] += second slopes x hidden
    blas_multiply(count, EMBED_WIDTH, HIDDEN, plain(second_slopes, UNITS),
                  plain(dense->hidden, EMBED_WIDTH), 1, chunk->slopes[0], UNITS);
    for (int i = 0; i < count; i++)
        clip_back(chunk->units[i], chunk->slopes[i], EMBED_WIDTH);
}

void chunk_backprop(Chunk *chunk, const Layout *layout, const float *weights) {
    forward(chunk, layout, weights);
    measure(chunk, layout->size);
    backward(chunk, (const DenseWeights *)weights);
}
