// Turns a board into rows of the pattern net's embedding table.
//
// Each shape (a line, a diagonal, a corner) has one row for each way of filling its squares. All
// its places on the board share those rows, and so do mirror images within a shape.
#pragma once

#include "engine/board.h"
#include "net/arithmetic.h"

enum {
    MAX_PLACES = 48,
    MAX_SHAPES = 12,
    MAX_FEATURES = MAX_PLACES + 1 + 2 * MAX_MOVES,
};

// Consecutive rows, which only the features in consecutive slots can name.
typedef struct {
    int first_row, rows;
    int first_slot, slots;
} RowGroup;

typedef struct {
    int size;
    int rows;
    RowGroup groups[MAX_SHAPES + 1]; // the shapes; then the disc count and both sides' moves
    int group_count;

    int place_count;
    struct {
        const uint32_t *rows; // by base-3 code: twice the row, plus 1 if it is read mirrored
        uint8_t symmetry[2];  // plain and mirrored
    } places[MAX_PLACES];
    uint32_t *code_rows[MAX_SHAPES];
    // What the discs on each four squares add to each place's code.
    _Alignas(64) uint16_t code_parts[16][16][MAX_PLACES];
    int disc_count_row;
    Feature moves[2][SQUARES];
} Layout;

Layout *layout_new(int size);
void layout_free(Layout *layout);

// The same as layout_new(size)->rows.
int layout_rows(int size);

// Writes up to MAX_FEATURES features and returns their number.
int layout_features(const Layout *layout, Board board, Feature *features);
