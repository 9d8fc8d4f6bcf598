// A 3x3 convolution in whole numbers, with zeros around the board and as many channels out as in.
#pragma once

#include <stdint.h>

enum { MAX_CHANNELS = 256, CHANNEL_STEP = 16 }; // channels are a multiple of the step

enum {
    TAPS = 9,
    CONVOLUTION_BOARDS = 4, // the most in one call
    // Inputs are 0 to this, which is about the most that keeps every sum within 2^25 of its centre.
    MAX_LEVEL = 224,
};

// Its weights in the form that each set of kernels reads.
typedef struct {
    int side, channels;
    const int8_t *weights; // [TAPS][inputs][outputs]; borrowed
    float *floats;         // the same
    int16_t *points;       // [outputs / CHANNEL_STEP][POINTS][inputs / 2][CHANNEL_STEP][2]
    int32_t *centres;      // [outputs]: the sums if every input were MAX_LEVEL / 2
} Convolution;

Convolution convolution_new(int side, int channels, const int8_t *weights);
void convolution_free(Convolution *layer);

// The cell of [boards][side][side] that a cell sees through a tap; -1 if that is off its board.
static inline int convolution_source(int side, int cell, int tap) {
    int down = tap / 3 - 1, right = tap % 3 - 1;
    int row = cell / side % side + down, column = cell % side + right;
    return row < 0 || row >= side || column < 0 || column >= side ? -1 : cell + down * side + right;
}

void convolve_plain(const Convolution *layer, const int16_t *levels, int count, int32_t *sums);
