// The search's scores: a net's value before tanh, in which a disc counts about the same everywhere.
#pragma once

#include "engine/bitboard.h"

enum {
    SCORE_ONE = 256,    // stands for a value of 1; a disc on 8x8 is worth about 12
    SCORE_LIMIT = 2000, // beyond every score
};

typedef struct {
    int size;
    int16_t finals[2 * SQUARES + 1]; // the score of each final margin, from -SQUARES
} ScoreScale;

ScoreScale scale_of(int size);

// A margin past the board's squares counts as all of them.
static inline int scale_score(const ScoreScale *scale, int margin) {
    return scale->finals[SQUARES + margin];
}

// The lowest even margin that scores more, or else two more than the board has squares.
int scale_margin_above(const ScoreScale *scale, int score);

// The even margin whose score is nearest.
int scale_margin(const ScoreScale *scale, int score);

// As margin_value(): exactly so, if the score is that of a final margin.
float scale_value(const ScoreScale *scale, int score);
