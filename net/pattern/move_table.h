// What it takes to find the row of a legal move; net/pattern/move_rows.h fills it in.
#pragma once

#include "engine/board.h"
#include "net/kernels/arithmetic.h"

enum { SURROUNDINGS = 256 }; // which of a square's eight neighbours are empty

typedef struct {
    int size;
    bool is_detailed; // as in `pattern2`
    int first_row;
    int spots; // the squares, with their surroundings if detailed, that differ under symmetry
    uint64_t neighbours[SQUARES];
    uint64_t watched[SQUARES];                     // those of them that count as surroundings
    uint16_t spot_features[SQUARES][SURROUNDINGS]; // a spot's number times 8, plus its symmetry
} MoveRows;
