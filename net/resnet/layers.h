// The residual net, as both its playing and its training side know it. Every layer is a
// convolution with a bias:
//
//     x      = relu(stem(planes))                      3x3, to C channels
//     x      = relu(x + conv2(relu(conv1(x))))         3x3, once for each block
//     head   = relu(head(x))                           1x1, to HEAD_PLANES
//     logits = policy(head)                            1x1, to one plane
//     value  = tanh(value(relu(hidden(head))))         the whole board to VALUE_UNITS; to one
//
// Activations are [board][row][column][channel]. A cell is a square counted on the board itself,
// not on the 8x8 frame.
#pragma once

#include <stddef.h>

#include "engine/board.h"
#include "net/architecture/kind.h"

enum { PLANES = 4, PATCH = TAPS * PLANES, HEAD_PLANES = 16, VALUE_UNITS = 32 };

// The blocks' convolutions are the tower; the other layers are the ends.
enum { LAYER_STEM, LAYER_HEAD, LAYER_POLICY, LAYER_HIDDEN, LAYER_VALUE, LAYER_TOWER };

// A model has a weight and a bias tensor for each of the ends, and then these.
enum { TOWER_WEIGHT = 2 * LAYER_TOWER, TOWER_SCALE, TOWER_BIAS, TOWER_GAIN, RESNET_TENSORS };

typedef struct {
    char name[32];
    int kernel, inputs, outputs;
    // Where the array of all floats has its weights, [kernel][kernel][inputs][outputs], and right
    // after them its biases.
    size_t weights, biases;
} Layer;

typedef struct {
    NetKind kind;
    int cells, depth; // of a board; of the tower
    Layer all[LAYER_TOWER + 2 * MAX_BLOCKS];
    int count;
    size_t floats;
} Layers;

Layers layers_of(NetKind kind);

// The numbers that each of its outputs reads.
static inline int layer_reach(const Layer *layer) {
    return layer->kernel * layer->kernel * layer->inputs;
}

static inline int cell_square(int cell, int size) {
    int margin = size_border(size);
    return 8 * (cell / size + margin) + cell % size + margin;
}

// The mover's discs, the other's discs, the mover's legal moves, and the other's.
void board_planes(Board board, int size, uint64_t planes[PLANES]);

// The 8x8 frame with a border. A state has a bit for each plane.
enum { FRAME = 10, CELL_STATES = 1 << PLANES };
void board_states(Board board, int size, uint8_t states[FRAME][FRAME]);

// patches[cells][PATCH]: what the stem reads for each cell.
void board_patches(Board board, int size, float *patches);
