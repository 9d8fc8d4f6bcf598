// The reference kernels, which define the output of all the others.
#include "net/kernels/arithmetic.h"
#include "base/memory.h"

const uint8_t EMBED_ORDER[EMBED_BLOCKS][EMBED_BLOCKS] = {
    {0, 16, 32, 48, 64, 80, 96, 112}, {16, 0, 48, 32, 96, 112, 64, 80},
    {32, 48, 0, 16, 80, 64, 112, 96}, {48, 32, 16, 0, 112, 96, 80, 64},
    {64, 80, 96, 112, 0, 16, 32, 48}, {96, 112, 64, 80, 16, 0, 48, 32},
    {80, 64, 112, 96, 32, 48, 0, 16}, {112, 96, 80, 64, 48, 32, 16, 0},
};

Dense dense_new(int inputs, int outputs, const int8_t *weights, const int32_t *biases) {
    size_t count = (size_t)inputs * (size_t)outputs;
    Dense dense = {inputs,
                   outputs,
                   weights,
                   biases,
                   memory_new_table(count, sizeof(int8_t)),
                   memory_new_table(count, sizeof(float))};
    for (int out = 0; out < outputs; out++) {
        for (int in = 0; in < inputs; in++) {
            dense.quads[(in / 4 * outputs + out) * 4 + in % 4] = weights[out * inputs + in];
            dense.floats[out * inputs + in] = weights[out * inputs + in];
        }
    }
    return dense;
}

void dense_free(Dense *dense) {
    free(dense->quads);
    free(dense->floats);
}

void embed_plain(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    int16_t sums[EMBED_BLOCKS][EMBED_BLOCK] = {{0}};
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        for (int block = 0; block < EMBED_BLOCKS; block++) {
            const int8_t *part = row + EMBED_ORDER[features[i] % 8][block];
            for (int j = 0; j < EMBED_BLOCK; j++)
                sums[block][j] = (int16_t)(sums[block][j] + part[j]);
        }
    }
    for (int j = 0; j < EMBED_WIDTH; j++)
        out[j] = activate_square(sums[j / EMBED_BLOCK][j % EMBED_BLOCK]);
}

static int32_t dense_output(const Dense *layer, const uint8_t *input, int out) {
    const int8_t *weights = layer->weights + out * layer->inputs;
    int32_t sum = layer->biases[out];
    for (int in = 0; in < layer->inputs; in++)
        sum += weights[in] * input[in];
    return sum;
}

static void dense_plain(const Dense *layer, const uint8_t *inputs, size_t stride, int count,
                        int32_t *sums) {
    for (int i = 0; i < count; i++, inputs += stride)
        for (int out = 0; out < layer->outputs; out++)
            *sums++ = dense_output(layer, inputs, out);
}

void dense_chosen_plain(const Dense *layer, const uint8_t *input, const uint8_t *chosen, int count,
                        int32_t *sums) {
    for (int i = 0; i < count; i++)
        sums[i] = dense_output(layer, input, chosen[i]);
}

const Kernels KERNELS_PLAIN = {"reference", embed_plain, dense_plain, dense_chosen_plain,
                               convolve_plain};
