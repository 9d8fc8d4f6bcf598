// A training step of the pattern net. First the threads share out the chunks of the batch; then
// they share out the weights, so that each is updated by one thread, in the order of the examples.
#include "net/pattern/learn.h"

#include <float.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/pattern/passes.h"

typedef struct {
    Uses uses[MAX_SHAPES + 1];
    Layout *layout;
    const uint32_t *places; // of the rows, if it has only some
    const Passes *passes;
    Chunk *chunks[MAX_BATCH / CHUNK];
    // The step under way.
    const Batch *batch;
    Parameters *parameters;
    float *gradient;
    float rate;
    int chunk_count;
} PatternLearner;

static const Passes *fastest_passes(void) {
    if (cpu_has_avx512())
        return &PASSES_AVX512;
    return cpu_has_avx2() ? &PASSES_AVX2 : &PASSES_PORTABLE;
}

void *pattern_open_rows(NetKind kind, const uint32_t *places, Parameters *parameters) {
    PatternLearner *net = memory_new_table(1, sizeof *net);
    net->layout = layout_new(kind);
    net->places = places;
    net->passes = fastest_passes();
    for (int i = 0; i < net->layout->group_count; i++) {
        RowGroup *group = &net->layout->groups[i];
        if (places) {
            group->rows = (int)(places[group->first_row + group->rows] - places[group->first_row]);
            group->first_row = (int)places[group->first_row];
        }
        size_t rows = (size_t)group->rows;
        net->uses[i].last_use = memory_new_table(rows, sizeof(int32_t));
        net->uses[i].used_rows = memory_new_table(rows + 1, sizeof(int32_t));
    }
    size_t rows = places ? places[net->layout->rows] : (size_t)net->layout->rows;
    parameters->weight_count = DENSE_WEIGHTS + rows * EMBED_WIDTH;
    parameters->moment_count = 2 * (size_t)DENSE_WEIGHTS + rows;
    return net;
}

static void *pattern_open(NetKind kind, Parameters *parameters) {
    return pattern_open_rows(kind, NULL, parameters);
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
    free(net->layout);
    free(net);
}

static void run_chunk(void *context, int index) {
    PatternLearner *net = context;
    if (!net->chunks[index])
        net->chunks[index] = memory_new_table(1, sizeof(Chunk));
    Chunk *chunk = net->chunks[index];
    chunk->count = MIN(CHUNK, net->batch->count - index * CHUNK);
    chunk->value_weight = step_value_weight(net->parameters->factors, PATTERN_VALUE_WEIGHT);
    for (int i = 0; i < chunk->count; i++) {
        Feature *features = chunk->features[i];
        net->batch->fill(net->batch->context, index * CHUNK + i, &chunk->examples[i]);
        chunk->feature_counts[i] = layout_features(net->layout, chunk->examples[i].board, features);
        for (int k = 0; net->places && k < chunk->feature_counts[i]; k++)
            features[k] = 8 * net->places[features[k] / 8] + features[k] % 8;
    }
    net->passes->backprop(chunk, net->layout, net->parameters->weights);
}

CPU_CLONES static void update_dense(PatternLearner *net) {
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

static void update_rows(PatternLearner *net, const RowGroup *group, Uses *uses) {
    size_t first = DENSE_WEIGHTS + (size_t)group->first_row * EMBED_WIDTH;
    float factor = net->parameters->factors.table_rate;
    RowUpdate update = {
        .group = group,
        .chunks = net->chunks,
        .examples = net->batch->count,
        .rows = net->parameters->weights + first,
        .moments = net->parameters->moments + 2 * (size_t)DENSE_WEIGHTS + group->first_row,
        .gradient = net->gradient ? net->gradient + first : NULL,
        .rate = net->rate * (factor > 0 ? factor : (float)USUAL_TABLE_RATE),
    };
    net->passes->update_rows(&update, uses);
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

static Loss pattern_step(void *opened, ThreadPool *pool, const Batch *batch, Parameters *parameters,
                         float rate, float *gradient) {
    PatternLearner *net = opened;
    net->batch = batch;
    net->parameters = parameters;
    net->rate = rate;
    net->gradient = gradient;
    net->chunk_count = (batch->count + CHUNK - 1) / CHUNK;
    thread_pool_run(pool, net->chunk_count, run_chunk, net);
    thread_pool_run(pool, net->layout->group_count + 1, run_update, net);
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

const Learner PATTERN_LEARNER = {pattern_open, pattern_close,    pattern_initialise,
                                 pattern_step, pattern_quantise, pattern_dequantise};
