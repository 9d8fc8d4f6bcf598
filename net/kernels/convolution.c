#include "net/kernels/convolution.h"

#include <string.h>

#include "base/memory.h"
#include "net/kernels/winograd.h"

// The POINTS of CHANNEL_STEP outputs for one input. None is above 144 x 127.
static void spread_weights(const Convolution *layer, int in, int first) {
    size_t channels = (size_t)layer->channels;
    for (int point = 0; point < POINTS; point++) {
        int sums[CHANNEL_STEP] = {0};
        for (int tap = 0; tap < TAPS; tap++) {
            int factor = winograd_factor(point, tap);
            const int8_t *weights = layer->weights + (tap * channels + in) * channels + first;
            for (int out = 0; out < CHANNEL_STEP; out++)
                sums[out] += factor * weights[out];
        }
        size_t pair = (first / CHANNEL_STEP * POINTS + point) * (channels / 2) + in / 2;
        for (int out = 0; out < CHANNEL_STEP; out++)
            layer->points[(pair * CHANNEL_STEP + out) * 2 + in % 2] = (int16_t)sums[out];
    }
}

Convolution convolution_new(int side, int channels, const int8_t *weights) {
    Convolution layer = {side,
                         channels,
                         weights,
                         memory_new((size_t)TAPS * channels * channels, sizeof(float)),
                         memory_new_table((size_t)POINTS * channels * channels, sizeof(int16_t)),
                         memory_new_table((size_t)channels, sizeof(int32_t))};
    for (int i = 0; i < TAPS * channels * channels; i++)
        layer.floats[i] = weights[i];
    for (int first = 0; first < channels; first += CHANNEL_STEP)
        for (int in = 0; in < channels; in++)
            spread_weights(&layer, in, first);
    for (int row = 0; row < TAPS * channels; row++)
        for (int out = 0; out < channels; out++)
            layer.centres[out] += MAX_LEVEL / 2 * weights[row * channels + out];
    return layer;
}

void convolution_free(Convolution *layer) {
    free(layer->floats);
    free(layer->points);
    free(layer->centres);
}

static void add_input(int level, const int8_t *restrict weights, int count,
                      int32_t *restrict sums) {
    for (int out = 0; out < count; out++)
        sums[out] += level * weights[out];
}

void convolve_plain(const Convolution *layer, const int16_t *levels, int count, int32_t *sums) {
    int channels = layer->channels;
    for (int cell = 0; cell < count * layer->side * layer->side; cell++, sums += channels) {
        memset(sums, 0, (size_t)channels * sizeof *sums);
        for (int tap = 0; tap < TAPS; tap++) {
            int source = convolution_source(layer->side, cell, tap);
            for (int in = 0; source >= 0 && in < channels; in++)
                add_input(levels[source * channels + in],
                          layer->weights + (tap * channels + in) * channels, channels, sums);
        }
    }
}
