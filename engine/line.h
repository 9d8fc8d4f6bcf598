// The moves that a search expects, as far as it knows them.
#pragma once

#include <stdint.h>

enum { MAX_LINE_MOVES = 12 };

typedef struct {
    int length;
    uint8_t moves[MAX_LINE_MOVES]; // passes left out
} Line;
