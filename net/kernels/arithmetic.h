// What a set of kernels computes. A dense layer's activations are 0 to 127 and weights -127 to 127,
// so that no instruction set saturates and a float sum over up to 1,040 inputs is exact.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "net/kernels/convolution.h"

enum {
    MAX_ACTIVATION = 127,
    MAX_WEIGHT = 127,
    MAX_BIAS = 1 << 24,
    MAX_DENSE_INPUTS = 1040,
    MAX_DENSE_OUTPUTS = 256,

    // An embedding has one block of channels for each symmetry of the board.
    EMBED_BLOCKS = 8,
    EMBED_BLOCK = 16,
    EMBED_WIDTH = EMBED_BLOCKS * EMBED_BLOCK,
    SQUARE_SHIFT = 11,
    MAX_EMBED_SUM = 510, // the largest whose square is an activation
};

// A row of an embedding table, times 8, plus the symmetry under which it is seen.
typedef uint32_t Feature;

// Block b of a sum takes a row's block that starts at channel EMBED_ORDER[symmetry][b]: the block
// of b followed by the symmetry's inverse. Turning the board therefore only reorders the sum's
// blocks.
extern const uint8_t EMBED_ORDER[EMBED_BLOCKS][EMBED_BLOCKS];

// A fully connected layer, with its weights in the form that each set of kernels reads.
typedef struct {
    int inputs, outputs;   // multiples of 4 and of 16
    const int8_t *weights; // [outputs][inputs]; borrowed
    const int32_t *biases; // borrowed
    int8_t *quads;         // [inputs / 4][outputs][4]
    float *floats;         // [outputs][inputs]
} Dense;

Dense dense_new(int inputs, int outputs, const int8_t *weights, const int32_t *biases);
void dense_free(Dense *dense);

// The one definition of rounding: to nearest, halves up, then clipped.
static inline uint8_t activate(int32_t sum, int shift) {
    int32_t value = (sum + (1 << (shift - 1))) >> shift;
    return (uint8_t)(value < 0 ? 0 : value > MAX_ACTIVATION ? MAX_ACTIVATION : value);
}

static inline uint8_t activate_square(int32_t sum) {
    int32_t value = sum < 0 ? 0 : sum > MAX_EMBED_SUM ? MAX_EMBED_SUM : sum;
    return activate(value * value, SQUARE_SHIFT);
}

typedef struct Kernels Kernels;

struct Kernels {
    const char *name;
    // out[EMBED_WIDTH] = activate_square(the sum of up to 256 features' rows).
    void (*embed)(const int8_t *table, const Feature *features, int count, uint8_t *out);
    // sums[count][outputs] = biases + weights x inputs[count][stride].
    void (*dense)(const Dense *layer, const uint8_t *inputs, size_t stride, int count,
                  int32_t *sums);
    // The same for one input and only the `count` outputs that `chosen` lists, in that order. The
    // layer's inputs must be a multiple of 32, and both arrays have room for a multiple of 4. It
    // reads neither `quads` nor `floats`.
    void (*dense_chosen)(const Dense *layer, const uint8_t *input, const uint8_t *chosen, int count,
                         int32_t *sums);
    // From levels to sums, both [count][side][side][channels], for up to CONVOLUTION_BOARDS boards.
    void (*convolve)(const Convolution *layer, const int16_t *levels, int count, int32_t *sums);
};

extern const Kernels KERNELS_PLAIN;
#ifdef __x86_64__
extern const Kernels KERNELS_AVX2, KERNELS_AVX512, KERNELS_VNNI;
#endif
#ifdef __aarch64__
extern const Kernels KERNELS_NEON;
#endif

void embed_plain(const int8_t *table, const Feature *features, int count, uint8_t *out);
void dense_chosen_plain(const Dense *layer, const uint8_t *input, const uint8_t *chosen, int count,
                        int32_t *sums);
#ifdef __x86_64__
void dense_chosen_avx2(const Dense *layer, const uint8_t *input, const uint8_t *chosen, int count,
                       int32_t *sums);
#endif
