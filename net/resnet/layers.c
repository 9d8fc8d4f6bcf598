#include "net/resnet/layers.h"

#include <stdio.h>
#include <string.h>

static void add(Layers *layers, const char *name, int kernel, int inputs, int outputs) {
    Layer *layer = &layers->all[layers->count++];
    *layer = (Layer){.kernel = kernel, .inputs = inputs, .outputs = outputs};
    snprintf(layer->name, sizeof layer->name, "%s", name);
    layer->weights = layers->floats;
    layer->biases = layer->weights + (size_t)layer_reach(layer) * (size_t)outputs;
    layers->floats = layer->biases + (size_t)outputs;
}

Layers layers_of(NetKind kind) {
    Layers layers = {.kind = kind, .cells = kind.size * kind.size, .depth = 2 * kind.blocks};
    add(&layers, "stem", 3, PLANES, kind.channels);
    add(&layers, "head", 1, kind.channels, HEAD_PLANES);
    add(&layers, "policy", 1, HEAD_PLANES, 1);
    add(&layers, "hidden", kind.size, HEAD_PLANES, VALUE_UNITS);
    add(&layers, "value", 1, VALUE_UNITS, 1);
    for (int i = 0; i < layers.depth; i++) {
        char name[32];
        snprintf(name, sizeof name, "blocks.%d.conv%d", i / 2, i % 2 + 1);
        add(&layers, name, 3, kind.channels, kind.channels);
    }
    return layers;
}

void board_planes(Board board, int size, uint64_t planes[PLANES]) {
    planes[0] = board.own;
    planes[1] = board.other;
    planes[2] = board_moves(board, size);
    planes[3] = board_moves(board_pass(board), size);
}

void board_states(Board board, int size, uint8_t states[FRAME][FRAME]) {
    uint64_t planes[PLANES];
    board_planes(board, size, planes);
    memset(states, 0, (size_t)FRAME * FRAME);
    for (int plane = 0; plane < PLANES; plane++)
        for (uint64_t bits = planes[plane]; bits; bits &= bits - 1)
            states[bits_first(bits) / 8 + 1][bits_first(bits) % 8 + 1] |= (uint8_t)(1 << plane);
}

void board_patches(Board board, int size, float *patches) {
    uint8_t states[FRAME][FRAME];
    board_states(board, size, states);
    float frame[FRAME][FRAME * PLANES];
    for (int row = 0; row < FRAME; row++)
        for (int i = 0; i < FRAME * PLANES; i++)
            frame[row][i] = (float)(states[row][i / PLANES] >> i % PLANES & 1);
    int margin = size_border(size);
    for (int row = margin; row < 8 - margin; row++)
        for (int column = margin; column < 8 - margin; column++)
            for (int down = 0; down < 3; down++, patches += PATCH / 3)
                memcpy(patches, &frame[row + down][column * PLANES], PATCH / 3 * sizeof(float));
}
