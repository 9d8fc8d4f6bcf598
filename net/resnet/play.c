// The residual net as it plays. The tower, which is nearly all of the work, sums in whole numbers.
// The ends and the sum that skips each block are floats, added in a fixed order, which keeps the
// rounding of one block out of the next.
#include "net/resnet/play.h"

#include <stdio.h>
#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/portable_math.h"
#include "net/kernels/arithmetic.h"
#include "net/resnet/floats8.h"
#include "net/resnet/layers.h"

// A layer of the tower: level = round(input x gain), and output = sum x scale + bias. The three are
// repeated for each cell of a row of the board, which makes the loops over them long.
typedef struct {
    Convolution convolution;
    float *gains, *scales, *biases;
} Stage;

typedef struct {
    Layers layers;
    const Tensor *tensors;
    Stage stages[2 * MAX_BLOCKS];
    float *stem; // [TAPS][CELL_STATES][channels]: what a cell in each state adds through each tap
} Resnet;

// For CONVOLUTION_BOARDS boards. `wide` has sums, and at last the head.
typedef struct {
    float *stream;
    void *wide;
    int16_t *levels;
} Room;

static int resnet_describe(NetKind kind, Tensor *tensors) {
    Layers layers = layers_of(kind);
    for (int i = 0; i < 2 * LAYER_TOWER; i++) {
        const Layer *layer = &layers.all[i / 2];
        Tensor weight = {.shape = {layer->kernel, layer->kernel, layer->inputs, layer->outputs}};
        tensors[i] = i % 2 ? (Tensor){.shape = {layer->outputs}} : weight;
        tensors[i].type = TENSOR_REALS;
        tensors[i].typical = i / 2 == LAYER_HIDDEN ? 0.0625F : 0.25F;
        snprintf(tensors[i].name, sizeof tensors[i].name, "%s.%s", layer->name,
                 i % 2 ? "bias" : "weight");
    }
    int depth = layers.depth, width = kind.channels;
    const Tensor tower[] = {
        {"tower.weight", TENSOR_I8, {depth, TAPS, width, width}, 0, NULL},
        {"tower.scale", TENSOR_SCALES, {depth, width}, 0x1p-15F, NULL},
        {"tower.bias", TENSOR_REALS, {depth, width}, 0.25F, NULL},
        {"tower.gain", TENSOR_SCALES, {depth, width}, 128, NULL},
    };
    memcpy(tensors + TOWER_WEIGHT, tower, sizeof tower);
    return RESNET_TENSORS;
}

static float *repeat(NetKind kind, const Tensor *tensor, int stage) {
    size_t width = (size_t)kind.channels;
    float *row = memory_new_table((size_t)kind.size * width, sizeof *row);
    for (int i = 0; i < kind.size; i++)
        memcpy(row + i * width, (const float *)tensor->data + stage * width, width * sizeof *row);
    return row;
}

// The biases go with the centre, which every cell has.
static float *stem_table(int width, const Tensor *tensors) {
    const float *weights = tensors[2 * LAYER_STEM].data, *biases = tensors[2 * LAYER_STEM + 1].data;
    float *table = memory_new_table((size_t)TAPS * CELL_STATES * (size_t)width, sizeof *table);
    for (int row = 0; row < TAPS * CELL_STATES; row++) {
        int tap = row / CELL_STATES, state = row % CELL_STATES;
        float *sums = table + row * width;
        if (tap == TAPS / 2)
            memcpy(sums, biases, (size_t)width * sizeof *sums);
        for (int plane = 0; plane < PLANES; plane++)
            for (int i = 0; state >> plane & 1 && i < width; i++)
                sums[i] += weights[(tap * PLANES + plane) * width + i];
    }
    return table;
}

static void *resnet_open(NetKind kind, const Tensor *tensors) {
    Resnet *net = memory_new(1, sizeof *net);
    net->layers = layers_of(kind);
    net->tensors = tensors;
    net->stem = stem_table(kind.channels, tensors);
    const int8_t *weights = tensors[TOWER_WEIGHT].data;
    for (int i = 0; i < net->layers.depth; i++, weights += TAPS * kind.channels * kind.channels)
        net->stages[i] =
            (Stage){convolution_new(kind.size, kind.channels, weights),
                    repeat(kind, &tensors[TOWER_GAIN], i), repeat(kind, &tensors[TOWER_SCALE], i),
                    repeat(kind, &tensors[TOWER_BIAS], i)};
    return net;
}

static void resnet_close(void *opened) {
    Resnet *net = opened;
    for (Stage *stage = net->stages; stage < net->stages + net->layers.depth; stage++) {
        convolution_free(&stage->convolution);
        free(stage->gains);
        free(stage->scales);
        free(stage->biases);
    }
    free(net->stem);
    free(net);
}

CPU_CLONES static void run_stem(const Resnet *net, Board board, float *restrict out) {
    int size = net->layers.kind.size, width = net->layers.kind.channels, margin = size_border(size);
    uint8_t states[FRAME][FRAME];
    board_states(board, size, states);
    for (int row = margin; row < 8 - margin; row++) {
        for (int column = margin; column < 8 - margin; column++, out += width) {
            const float *parts[TAPS];
            UNROLL(9)
            for (int tap = 0; tap < TAPS; tap++)
                parts[tap] = net->stem +
                             (tap * CELL_STATES + states[row + tap / 3][column + tap % 3]) * width;
            for (int first = 0; first < width; first += EIGHT) {
                Floats8 sum = *(const Floats8 *)(parts[0] + first);
                UNROLL(9)
                for (int tap = 1; tap < TAPS; tap++)
                    sum += *(const Floats8 *)(parts[tap] + first);
                store_relu(out + first, &sum);
            }
        }
    }
}

// out[rows][outputs] = relu(bias + in[rows][reach] x weights), for the head or the hidden layer.
CPU_CLONES static void run_end(const Resnet *net, int index, const float *in, int rows,
                               float *out) {
    enum { ROWS = 4, HELD = 2 * ROWS };
    const Layer *layer = &net->layers.all[index];
    const float *weights = net->tensors[2 * index].data, *biases = net->tensors[2 * index + 1].data;
    int reach = layer_reach(layer), outputs = layer->outputs;
    for (int row = 0; row < rows; row += ROWS) {
        for (int first = 0; first < outputs; first += 2 * EIGHT) {
            Floats8 sums[HELD];
            UNROLL(8)
            for (int j = 0; j < HELD; j++)
                sums[j] = ((const Floats8 *)(biases + first))[j % 2];
            for (int i = 0; i < reach; i++) {
                UNROLL(8)
                for (int j = 0; j < HELD; j++)
                    sums[j] += in[MIN(row + j / 2, rows - 1) * reach + i] *
                               ((const Floats8 *)(weights + i * outputs + first))[j % 2];
            }
            UNROLL(8)
            for (int j = 0; j < HELD; j++)
                store_relu(out + MIN(row + j / 2, rows - 1) * outputs + first + j % 2 * EIGHT,
                           &sums[j]);
        }
    }
}

// For an end that has one output.
static inline float run_last(const Resnet *net, int index, const float *in, int reach) {
    const float *weights = net->tensors[2 * index].data;
    float sum = *(const float *)net->tensors[2 * index + 1].data;
    for (int i = 0; i < reach; i++)
        sum += in[i] * weights[i];
    return sum;
}

// Adding 2^23 rounds to a whole number, and leaves it in the float's low bits.
static inline int16_t level_of(float value, float gain) {
    enum { ZERO = 0x4b000000 };
    float level = value * gain + 0x1p23F;
    int32_t bits;
    memcpy(&bits, &level, sizeof bits);
    bits = MAX(bits, ZERO);
    return (int16_t)(MIN(bits, ZERO + MAX_LEVEL) & 0xffff);
}

// Each of these three takes `rows` rows of boards, with `length` numbers in each.

CPU_CLONES static void enter_block(const Stage *first, const float *restrict stream, int rows,
                                   int length, int16_t *restrict levels) {
    const float *gains = first->gains;
    for (; rows > 0; rows--, stream += length, levels += length)
        for (int i = 0; i < length; i++)
            levels[i] = level_of(stream[i], gains[i]);
}

CPU_CLONES static void cross_block(const Stage *first, const int32_t *restrict sums, int rows,
                                   int length, int16_t *restrict levels) {
    const float *scales = first->scales, *biases = first->biases, *gains = first[1].gains;
    for (; rows > 0; rows--, sums += length, levels += length)
        for (int i = 0; i < length; i++)
            levels[i] = level_of((float)sums[i] * scales[i] + biases[i], gains[i]);
}

CPU_CLONES static void leave_block(const Stage *second, const int32_t *restrict sums, int rows,
                                   int length, float *restrict stream) {
    const float *scales = second->scales, *biases = second->biases;
    for (; rows > 0; rows--, sums += length, stream += length) {
        for (int i = 0; i < length; i++) {
            float value = (float)sums[i] * scales[i] + biases[i] + stream[i];
            stream[i] = MAX(value, 0);
        }
    }
}

static void evaluate_group(const Resnet *net, const Kernels *kernels, const Board *boards,
                           int count, Room room, Prediction *predictions) {
    NetKind kind = net->layers.kind;
    int cells = net->layers.cells, rows = count * kind.size, length = kind.size * kind.channels;
    for (int i = 0; i < count; i++)
        run_stem(net, boards[i], room.stream + i * cells * kind.channels);
    for (const Stage *stage = net->stages; stage < net->stages + net->layers.depth; stage += 2) {
        enter_block(stage, room.stream, rows, length, room.levels);
        kernels->convolve(&stage[0].convolution, room.levels, count, room.wide);
        cross_block(stage, room.wide, rows, length, room.levels);
        kernels->convolve(&stage[1].convolution, room.levels, count, room.wide);
        leave_block(stage + 1, room.wide, rows, length, room.stream);
    }
    float *head = room.wide;
    run_end(net, LAYER_HEAD, room.stream, count * cells, head);
    run_end(net, LAYER_HIDDEN, head, count, room.stream);
    for (int i = 0; i < count; i++) {
        float raw = run_last(net, LAYER_VALUE, room.stream + i * VALUE_UNITS, VALUE_UNITS);
        predictions[i] = (Prediction){.value = portable_tanh(raw)};
        for (int cell = 0; cell < cells; cell++, head += HEAD_PLANES)
            predictions[i].logits[cell_square(cell, kind.size)] =
                run_last(net, LAYER_POLICY, head, HEAD_PLANES);
    }
}

static void resnet_evaluate(const void *opened, const Kernels *kernels, const Board *boards,
                            int count, Prediction *predictions) {
    const Resnet *net = opened;
    size_t cells = (size_t)MIN(count, CONVOLUTION_BOARDS) * (size_t)net->layers.cells;
    size_t units = cells * (size_t)net->layers.kind.channels;
    float *memory = memory_new_table(2 * units + units / 2, sizeof(float));
    Room room = {memory, memory + units, (int16_t *)(memory + 2 * units)};
    for (int i = 0; i < count; i += CONVOLUTION_BOARDS)
        evaluate_group(net, kernels, boards + i, MIN(count - i, CONVOLUTION_BOARDS), room,
                       predictions + i);
    free(memory);
}

const Architecture RESNET_ARCHITECTURE = {resnet_describe, resnet_open, resnet_close,
                                          resnet_evaluate, NULL};
