#include "net/pattern/floats.h"

#include <math.h>

#include "base/memory.h"
#include "net/architecture/learner.h"

static void fill_uniform(float *values, size_t count, float middle, float reach, Random *random) {
    for (size_t i = 0; i < count; i++)
        values[i] = middle + reach * (2 * random_unit(random) - 1);
}

// Rows that training may never see start at zero, so that they say nothing.
void floats_initialise(const Layout *layout, float *weights, Random *random) {
    DenseWeights *dense = (DenseWeights *)weights;
    fill_uniform((float *)dense->hidden, (size_t)HIDDEN * EMBED_WIDTH, 0, 0.15F, random);
    fill_uniform((float *)dense->head, (size_t)HEADS * UNITS, 0, 0.05F, random);
    float *rows = weights + DENSE_WEIGHTS;
    int move_row = layout->moves.first_row;
    int end = layout->moves.is_detailed ? move_row : layout->rows;
    for (int row = layout->disc_count_row; row < end; row++)
        fill_uniform(rows + (size_t)row * EMBED_WIDTH, EMBED_WIDTH, row < move_row ? 0.4F : 0,
                     row < move_row ? 0 : 0.05F, random);
}

void floats_quantise(const Layout *layout, const float *weights, const Tensor *tensors) {
    const DenseWeights *dense = (const DenseWeights *)weights;
    quantise_weights(weights + DENSE_WEIGHTS, (size_t)layout->rows * EMBED_WIDTH, EMBED_ONE,
                     tensors[EMBEDDING].data);
    quantise_weights((const float *)dense->hidden, (size_t)HIDDEN * EMBED_WIDTH, HIDDEN_ONE,
                     tensors[HIDDEN_WEIGHT].data);
    int32_t *hidden_bias = tensors[HIDDEN_BIAS].data;
    for (int i = 0; i < HIDDEN; i++)
        hidden_bias[i] = quantise_bias(dense->hidden_bias[i], HIDDEN_ONE * ACTIVATION_ONE);

    // Each head has its own scale, which gives its largest weight the full range.
    int8_t *head = tensors[HEAD_WEIGHT].data;
    int32_t *head_bias = tensors[HEAD_BIAS].data;
    float *head_scale = tensors[HEAD_SCALE].data;
    for (size_t i = 0; i < HEADS; i++) {
        float largest = 1e-3F;
        for (int unit = 0; unit < UNITS; unit++)
            largest = MAX(largest, fabsf(dense->head[i][unit]));
        float one = MAX_WEIGHT / largest;
        quantise_weights(dense->head[i], UNITS, one, head + i * UNITS);
        head_bias[i] = quantise_bias(dense->head_bias[i], one * ACTIVATION_ONE);
        head_scale[i] = 1 / (one * ACTIVATION_ONE);
    }
}

static void widen(const int8_t *whole, size_t count, float unit, float *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)whole[i] * unit;
}

void floats_dequantise(const Layout *layout, const Tensor *tensors, float *weights) {
    DenseWeights *dense = (DenseWeights *)weights;
    widen(tensors[EMBEDDING].data, (size_t)layout->rows * EMBED_WIDTH, 1.0F / EMBED_ONE,
          weights + DENSE_WEIGHTS);
    widen(tensors[HIDDEN_WEIGHT].data, (size_t)HIDDEN * EMBED_WIDTH, 1.0F / HIDDEN_ONE,
          (float *)dense->hidden);
    const int32_t *hidden_bias = tensors[HIDDEN_BIAS].data;
    for (int i = 0; i < HIDDEN; i++)
        dense->hidden_bias[i] = (float)hidden_bias[i] / (HIDDEN_ONE * ACTIVATION_ONE);
    const int8_t *head = tensors[HEAD_WEIGHT].data;
    const int32_t *head_bias = tensors[HEAD_BIAS].data;
    const float *head_scale = tensors[HEAD_SCALE].data;
    for (size_t i = 0; i < HEADS; i++) {
        widen(head + i * UNITS, UNITS, head_scale[i] * ACTIVATION_ONE, dense->head[i]);
        dense->head_bias[i] = (float)head_bias[i] * head_scale[i];
    }
}
