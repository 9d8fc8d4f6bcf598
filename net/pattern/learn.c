// A training step of the pattern net. First the threads share out the chunks of the batch; then
// they share out the weights, so that each is updated by one thread, in the order of the examples.
#include <float.h>
#include <math.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/learner.h"
#include "net/pattern/backprop.h"

// A row is seen by few examples of a batch, so rows use RMSProp with one moment for the whole row,
// which changes only when the row does. The floor keeps rare rows from taking full steps on noise.
static const float ROW_RATE = 1.5F; // times that of the dense layers
static const float ROW_DECAY = 0.99F;
static const float ROW_FLOOR = 1e-3F;
static const float ROW_LIMIT = (float)MAX_WEIGHT / EMBED_ONE;
static const float HIDDEN_LIMIT = (float)MAX_WEIGHT / HIDDEN_ONE;

enum { PREFETCH_AHEAD = 4 };

// One use of a row by an example.
typedef struct {
    int32_t earlier; // the row's previous use, counting from 1; 0 if there is none
    uint16_t example;
    uint8_t symmetry;
} Use;

// For one RowGroup. Its own cache line, since another thread has the next.
typedef struct {
    _Alignas(64) Use *uses;
    size_t capacity;
    int32_t *last_use; // by row within the group; all 0 between steps
    int32_t *used_rows;
} Uses;

typedef struct {
    Uses uses[MAX_SHAPES + 1];
    Layout *layout;
    Chunk *chunks[MAX_BATCH / CHUNK];
    // The step under way.
    const Batch *batch;
    Parameters *parameters;
    float *gradient;
    float rate;
    int chunk_count;
} PatternLearner;

static void *pattern_open(int board_size, Parameters *parameters) {
    PatternLearner *net = memory_new_table(1, sizeof *net);
    net->layout = layout_new(board_size);
    for (int i = 0; i < net->layout->group_count; i++) {
        size_t rows = (size_t)net->layout->groups[i].rows;
        net->uses[i].last_use = memory_new_table(rows, sizeof(int32_t));
        net->uses[i].used_rows = memory_new_table(rows + 1, sizeof(int32_t));
    }
    parameters->weight_count = DENSE_WEIGHTS + (size_t)net->layout->rows * EMBED_WIDTH;
    parameters->moment_count = 2 * (size_t)DENSE_WEIGHTS + (size_t)net->layout->rows;
    return net;
}

static void pattern_close(void *opened) {
    PatternLearner *net = opened;
    for (size_t i = 0; i < COUNT_OF(net->uses); i++) {
        free(net->uses[i].uses);
        free(net->uses[i].last_use);
        free(net->uses[i].used_rows);
    }
    for (size_t i = 0; i < COUNT_OF(net->chunks); i++)
        free(net->chunks[i]);
    layout_free(net->layout);
    free(net);
}

static void run_chunk(void *context, int index) {
    PatternLearner *net = context;
    if (!net->chunks[index])
        net->chunks[index] = memory_new_table(1, sizeof(Chunk));
    Chunk *chunk = net->chunks[index];
    chunk->count = MIN(CHUNK, net->batch->count - index * CHUNK);
    for (int i = 0; i < chunk->count; i++)
        net->batch->fill(net->batch->context, index * CHUNK + i, &chunk->examples[i]);
    chunk_backprop(chunk, net->layout, net->parameters->weights);
}

static void update_dense(PatternLearner *net) {
    float *sum = (float *)&net->chunks[0]->gradient;
    for (int c = 1; c < net->chunk_count; c++) {
        const float *part = (const float *)&net->chunks[c]->gradient;
        for (int i = 0; i < DENSE_WEIGHTS; i++)
            sum[i] += part[i];
    }
    if (net->gradient) {
        memcpy(net->gradient, sum, sizeof(DenseWeights));
        return;
    }
    Parameters *parameters = net->parameters;
    size_t hidden = (size_t)HIDDEN * EMBED_WIDTH;
    adam_step(parameters->weights, parameters->moments, sum, hidden, parameters->steps, net->rate,
              HIDDEN_LIMIT);
    adam_step(parameters->weights + hidden, parameters->moments + 2 * hidden, sum + hidden,
              DENSE_WEIGHTS - hidden, parameters->steps, net->rate, FLT_MAX);
}

// Chains together the uses of each row, and returns how many rows have any.
static int collect_uses(const PatternLearner *net, const RowGroup *group, Uses *uses) {
    size_t most = (size_t)net->batch->count * (size_t)group->slots + 1;
    uses->uses = memory_reserve(uses->uses, &uses->capacity, most, sizeof(Use));
    int32_t use = 0;
    int rows = 0;
    for (int example = 0; example < net->batch->count; example++) {
        const Chunk *chunk = net->chunks[example / CHUNK];
        const Feature *features = chunk->features[example % CHUNK];
        int end = MIN(group->first_slot + group->slots, chunk->feature_counts[example % CHUNK]);
        for (int slot = group->first_slot; slot < end; slot++) {
            int row = (int)(features[slot] / 8) - group->first_row;
            int32_t earlier = uses->last_use[row];
            uses->used_rows[rows] = row;
            rows += earlier == 0;
            uses->uses[++use] = (Use){earlier, (uint16_t)example, features[slot] % 8};
            uses->last_use[row] = use;
        }
    }
    return rows;
}

CPU_CLONES static void row_gradient(const PatternLearner *net, const Use *uses, int32_t last,
                                    Lanes *gradient) {
    Lanes sums[ROW_LANES] = {{0}};
    for (const Use *use = uses + last; use != uses; use = uses + use->earlier) {
        const float *slopes = net->chunks[use->example / CHUNK]->slopes[use->example % CHUNK];
        // The order of the inverse symmetry undoes that of the forward pass.
        const uint8_t *order = EMBED_ORDER[EMBED_ORDER[use->symmetry][0] / EMBED_BLOCK];
#pragma GCC unroll 16
        for (int j = 0; j < ROW_LANES; j++)
            sums[j] += ((const Lanes *)(slopes + order[j / BLOCK_LANES]))[j % BLOCK_LANES];
    }
#pragma GCC unroll 16
    for (int j = 0; j < ROW_LANES; j++)
        gradient[j] = sums[j];
}

CPU_CLONES static void row_step(float *restrict row, float *restrict moment,
                                const Lanes *restrict gradient, float rate) {
    Lanes squares = {0};
    for (int j = 0; j < ROW_LANES; j += 2)
        squares += gradient[j] * gradient[j] + gradient[j + 1] * gradient[j + 1];
    float square = ((squares[0] + squares[1]) + (squares[2] + squares[3])) +
                   ((squares[4] + squares[5]) + (squares[6] + squares[7]));
    *moment = ROW_DECAY * *moment + (1 - ROW_DECAY) * (square / EMBED_WIDTH + ROW_FLOOR);
    float step = rate * ROW_RATE / sqrtf(*moment + ROW_FLOOR);
    const float *slopes = (const float *)gradient;
    for (int i = 0; i < EMBED_WIDTH; i++) {
        float weight = row[i] - step * slopes[i];
        weight = weight < ROW_LIMIT ? weight : ROW_LIMIT;
        row[i] = weight > -ROW_LIMIT ? weight : -ROW_LIMIT;
    }
}

static void update_rows(PatternLearner *net, const RowGroup *group, Uses *uses) {
    size_t first = DENSE_WEIGHTS + (size_t)group->first_row * EMBED_WIDTH;
    float *rows = net->parameters->weights + first;
    float *moments = net->parameters->moments + 2 * (size_t)DENSE_WEIGHTS + group->first_row;
    int count = collect_uses(net, group, uses);
    for (int i = 0; i < count; i++) {
        size_t row = (size_t)uses->used_rows[i];
        row_prefetch(rows +
                     (size_t)uses->used_rows[MIN(i + PREFETCH_AHEAD, count - 1)] * EMBED_WIDTH);
        Lanes gradient[ROW_LANES];
        row_gradient(net, uses->uses, uses->last_use[row], gradient);
        uses->last_use[row] = 0;
        if (net->gradient)
            memcpy(net->gradient + first + row * EMBED_WIDTH, gradient, sizeof gradient);
        else
            row_step(rows + row * EMBED_WIDTH, &moments[row], gradient, net->rate);
    }
}

// Task 0 takes the last group, which is the slowest.
static void run_update(void *context, int index) {
    PatternLearner *net = context;
    int groups = net->layout->group_count;
    int group = (index + groups - 1) % groups;
    if (index < groups)
        update_rows(net, &net->layout->groups[group], &net->uses[group]);
    else
        update_dense(net);
}

static Loss pattern_step(void *opened, Team *team, const Batch *batch, Parameters *parameters,
                         float rate, float *gradient) {
    PatternLearner *net = opened;
    net->batch = batch;
    net->parameters = parameters;
    net->rate = rate;
    net->gradient = gradient;
    net->chunk_count = (batch->count + CHUNK - 1) / CHUNK;
    team_run(team, net->chunk_count, run_chunk, net);
    team_run(team, net->layout->group_count + 1, run_update, net);
    Loss loss = {0};
    for (int i = 0; i < net->chunk_count; i++) {
        loss.policy += net->chunks[i]->loss.policy;
        loss.value += net->chunks[i]->loss.value;
    }
    return loss;
}

static void pattern_initialise(const void *net, float *weights, Random *random) {
    floats_initialise(((const PatternLearner *)net)->layout, weights, random);
}

static void pattern_quantise(const void *net, const float *weights, const Tensor *tensors) {
    floats_quantise(((const PatternLearner *)net)->layout, weights, tensors);
}

static void pattern_dequantise(const void *net, const Tensor *tensors, float *weights) {
    floats_dequantise(((const PatternLearner *)net)->layout, tensors, weights);
}

const Learner PATTERN_LEARNER = {&PATTERN_ARCHITECTURE, pattern_open, pattern_close,
                                 pattern_initialise,    pattern_step, pattern_quantise,
                                 pattern_dequantise};
