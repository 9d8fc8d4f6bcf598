// The forward and backward pass of the pattern net. It is included once for each instruction set.
#pragma once

#include "base/cpu.h"
#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/pattern/lanes.h"
#include "net/pattern/passes.h"

static const float CEILING = (float)MAX_ACTIVATION / ACTIVATION_ONE;
static const float SUM_CEILING = (float)MAX_EMBED_SUM / EMBED_ONE;

// A row is summed in parts whose sums fit in registers.
enum { UNIT_LANES = UNITS / LANES, HELD_LANES = 8, PARTS = ROW_LANES / HELD_LANES };

// Meanwhile it fetches the rows of `upcoming`, the next example's features.
static void sum_rows(const float *rows, const Feature *features, int count, const Feature *upcoming,
                     int upcoming_count, float *out) {
    for (int part = 0; part < PARTS; part++) {
        Lanes sums[HELD_LANES] = {{0}};
        for (int i = 0; i < count; i++) {
            if (i < upcoming_count && i % PARTS == part)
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

enum { TILE_ROWS = 4, TILE_LANES = 2 };

_Static_assert(CHUNK % TILE_ROWS == 0 && HIDDEN % (TILE_LANES * LANES) == 0, "tiles fit");

// Its element [i][j] is at data[i * row_step + j * column_step].
typedef struct {
    const float *data;
    size_t row_step, column_step;
} Factor;

// out[rows][columns] += a[rows][inner] x b[inner][columns], each sum in the order of its terms.
// `rows` is rounded up to a whole tile.
static inline __attribute__((always_inline)) void multiply(int rows, int columns, int inner,
                                                           Factor a, const float *b, size_t b_step,
                                                           float *out, size_t out_step) {
    for (size_t row = 0; row < (size_t)rows; row += TILE_ROWS) {
        for (int column = 0; column < columns; column += TILE_LANES * LANES) {
            Lanes sums[TILE_ROWS][TILE_LANES] = {{{0}}};
            for (size_t k = 0; k < (size_t)inner; k++) {
                const Lanes *terms = (const Lanes *)(b + k * b_step + column);
                UNROLL(4)
                for (size_t i = 0; i < TILE_ROWS; i++)
                    for (int j = 0; j < TILE_LANES; j++)
                        sums[i][j] += a.data[(row + i) * a.row_step + k * a.column_step] * terms[j];
            }
            UNROLL(4)
            for (size_t i = 0; i < TILE_ROWS; i++)
                for (int j = 0; j < TILE_LANES; j++)
                    ((Lanes *)(out + (row + i) * out_step + column))[j] += sums[i][j];
        }
    }
}

static inline float clip(float value, float ceiling) {
    return MIN(MAX(value, 0), ceiling);
}

static inline bool is_unclipped(float value, float ceiling) {
    return (value > 0) & (value < ceiling);
}

static void forward(Chunk *chunk, const float *weights) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    int count = chunk->count;
    for (int i = count; i % TILE_ROWS != 0; i++) {
        memset(chunk->units[i], 0, sizeof chunk->units[i]);
        memset(chunk->slopes[i], 0, sizeof chunk->slopes[i]);
    }
    for (int i = 0; i < count; i++) {
        int next = MIN(i + 1, count - 1);
        sum_rows(weights + DENSE_WEIGHTS, chunk->features[i], chunk->feature_counts[i],
                 chunk->features[next], chunk->feature_counts[next], chunk->sums[i]);
        for (int j = 0; j < EMBED_WIDTH; j++) {
            float sum = chunk->sums[i][j] = clip(chunk->sums[i][j], SUM_CEILING);
            chunk->units[i][j] = sum * sum / 2;
        }
        memcpy(chunk->units[i] + EMBED_WIDTH, dense->hidden_bias, sizeof dense->hidden_bias);
    }
    _Alignas(64) float transposed[EMBED_WIDTH][HIDDEN];
    for (int i = 0; i < EMBED_WIDTH; i++)
        for (int j = 0; j < HIDDEN; j++)
            transposed[i][j] = dense->hidden[j][i];
    // second[count][HIDDEN] += first[count][EMBED_WIDTH] x hidden'
    float *units = (float *)chunk->units;
    multiply(count, HIDDEN, EMBED_WIDTH, (Factor){units, UNITS, 1}, (const float *)transposed,
             HIDDEN, units + EMBED_WIDTH, UNITS);
    for (int i = 0; i < count; i++)
        for (int j = EMBED_WIDTH; j < UNITS; j++)
            chunk->units[i][j] = clip(chunk->units[i][j], CEILING);
}

static inline float head_forward(const DenseWeights *dense, int head, const float *units) {
    Lanes sums[SUM_LANES] = {{0}};
    UNROLL(40)
    for (int j = 0; j < UNIT_LANES; j++)
        sums[j % SUM_LANES] += ((const Lanes *)dense->head[head])[j] * ((const Lanes *)units)[j];
    return dense->head_bias[head] + lanes_sum(sums);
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
    head_backward(dense, phase, chunk->value_weight * value, units, slopes, &chunk->gradient);
    for (uint64_t moves = legal; moves; moves &= moves - 1)
        head_backward(dense, bits_first(moves), logits[bits_first(moves)], units, slopes,
                      &chunk->gradient);
    UNROLL(40)
    for (int j = 0; j < UNIT_LANES; j++)
        ((Lanes *)chunk->slopes[index])[j] = slopes[j];
}

static void backward(Chunk *chunk, const DenseWeights *dense) {
    int count = chunk->count;
    float *slopes = (float *)chunk->slopes, *second_slopes = slopes + EMBED_WIDTH;
    for (int i = 0; i < count; i++) {
        for (int j = EMBED_WIDTH; j < UNITS; j++) {
            float slope = chunk->slopes[i][j];
            chunk->slopes[i][j] = is_unclipped(chunk->units[i][j], CEILING) ? slope : 0;
            chunk->gradient.hidden_bias[j - EMBED_WIDTH] += chunk->slopes[i][j];
        }
    }
    // hidden gradient[HIDDEN][EMBED_WIDTH] = second slopes' x first
    multiply(HIDDEN, EMBED_WIDTH, count, (Factor){second_slopes, 1, UNITS},
             (const float *)chunk->units, UNITS, (float *)chunk->gradient.hidden, EMBED_WIDTH);
    // first slopes[count][EMBED_WIDTH] += second slopes x hidden
    multiply(count, EMBED_WIDTH, HIDDEN, (Factor){second_slopes, UNITS, 1},
             (const float *)dense->hidden, EMBED_WIDTH, slopes, UNITS);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < EMBED_WIDTH; j++)
            chunk->slopes[i][j] *= chunk->sums[i][j] < SUM_CEILING ? chunk->sums[i][j] : 0;
}

static void backprop(Chunk *chunk, const Layout *layout, const float *weights) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    forward(chunk, weights);
    chunk->loss = (Loss){0};
    memset(&chunk->gradient, 0, sizeof chunk->gradient);
    for (int i = 0; i < chunk->count; i++)
        run_heads(chunk, i, dense, layout->size);
    backward(chunk, dense);
}
