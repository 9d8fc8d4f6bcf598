// The pattern net, as both its playing and its training side know it:
//
//     first  = clip(the sum of the board's rows)^2 / 2          [EMBED_WIDTH]
//     second = clip(hidden x first)                             [HIDDEN]
//     heads  = head x (first, second)                           [HEADS]
//
// The heads are a logit for each square and then one value, before tanh, for each game phase.
#pragma once

#include "net/pattern/features.h"

enum {
    HIDDEN = 32,
    UNITS = EMBED_WIDTH + HIDDEN,
    PHASES = 16,
    HEADS = SQUARES + PHASES,

    // The whole numbers that stand for 1.
    ACTIVATION_ONE = 64,
    EMBED_ONE = 256,
    HIDDEN_SHIFT = 7,
    HIDDEN_ONE = 1 << HIDDEN_SHIFT,
};

_Static_assert((EMBED_ONE * EMBED_ONE) >> SQUARE_SHIFT == ACTIVATION_ONE / 2, "half the square");

// In the order of the model's tensors.
enum { EMBEDDING, HIDDEN_WEIGHT, HIDDEN_BIAS, HEAD_WEIGHT, HEAD_BIAS, HEAD_SCALE, PATTERN_TENSORS };

static inline int value_head(Board board, int size) {
    int discs = bits_count(board.own | board.other);
    return SQUARES + discs * PHASES / (size * size + 1);
}
