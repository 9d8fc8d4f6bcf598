// The parts of a search tree, as the selection rules see them.
#pragma once

#include <stdint.h>

#include "engine/board.h"

// An edge's child: a node's place, or one of these. The root, node 0, is nobody's child.
enum { CHILD_NONE = 0, CHILD_SOLVED = -1 };

typedef struct {
    float prior;
    float value; // the mean over its visits, for the player who chooses this move
    int32_t visits;
    int32_t child;
} Edge;

// Its edges are its legal moves in order of square.
typedef struct {
    Board board;
    uint64_t moves;
    float estimate; // the net's value, for the mover
    float total;    // the sum of the estimate and of all values backed up through here
    int32_t visits; // the sum over its edges
    int32_t first_edge;
    uint8_t edge_count;
    bool after_pass; // the parent's mover moves again
} Node;
