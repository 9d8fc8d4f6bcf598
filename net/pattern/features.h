// Turns a board into rows of the pattern net's embedding table.
//
// Each shape (a line, a diagonal, a corner) has one row for each way of filling its squares. All
// its places on the board share those rows, and so do mirror images within a shape.
#pragma once

#include "net/pattern/move_rows.h"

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

// A place's code has three fields, each a number in base 3. From the lowest: the squares on one
// side of the shape's mirror, their images, and the squares on its axis. A shape without a mirror
// is all axis.
typedef struct {
    uint32_t half_bits[MAX_PLACES];                  // the width of the first two fields
    uint32_t pairs[MAX_PLACES];                      // the rows for each filling of the axis
    Feature plain[MAX_PLACES], mirrored[MAX_PLACES]; // the shape's first row, read each way
} Places;

typedef struct {
    // What the discs on each four squares add to each place's code.
    _Alignas(64) uint16_t code_parts[16][16][MAX_PLACES];
    int size;
    int rows;
    RowGroup groups[MAX_SHAPES + 1]; // the shapes; then the disc count and both sides' moves
    int group_count;

    int place_count;
    Places places;
    int disc_count_row;
    MoveRows moves;
} Layout;

// Release it with free().
Layout *layout_new(NetKind kind);

// The same as layout_new(kind)->rows.
int layout_rows(NetKind kind);

// Writes up to MAX_FEATURES features and returns their number.
int layout_features(const Layout *layout, Board board, Feature *features);

// The same in two steps: the places' features, and then the rest, given the mover's legal moves.
void layout_patterns(const Layout *layout, Board board, Feature *features);
int layout_add_others(const Layout *layout, Board board, uint64_t moves, Feature *features);
