#include "net/resnet/pass.h"

#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/kernels/blas.h"
#include "net/resnet/tiles.h"

enum { PASS_CELLS = PASS_BOARDS * SQUARES };

struct Pass {
    float patches[PASS_CELLS * PATCH];
    float head[PASS_CELLS * HEAD_PLANES], head_slopes[PASS_CELLS * HEAD_PLANES];
    float hidden[PASS_BOARDS * VALUE_UNITS], hidden_slopes[PASS_BOARDS * VALUE_UNITS];
    float logits[PASS_CELLS], values[PASS_BOARDS]; // and then their slopes
    const FloatNet *net;
    int boards, cells; // in this pass
    Tiling tiling;
    float *tower[2 * MAX_BLOCKS + 1]; // the input of each stage, and then of the head
    float *spread[2 * MAX_BLOCKS];    // the same, as points
    float *slopes[2];                 // by a block's output and input; by its middle
    float *products[2];               // points of outputs or their slopes; of the inputs' slopes
    float *point_gradient;
};

static size_t stage_points(const Layers *layers) {
    return (size_t)POINTS * (size_t)layers->kind.channels * (size_t)layers->kind.channels;
}

FloatNet float_net_new(NetKind kind, const float *weights) {
    FloatNet net = {layers_of(kind), weights, NULL};
    net.points = memory_new_table(net.layers.depth * stage_points(&net.layers), sizeof(float));
    for (int stage = 0; weights && stage < net.layers.depth; stage++)
        float_net_refresh(&net, stage);
    return net;
}

void float_net_refresh(const FloatNet *net, int stage) {
    const Layer *layer = &net->layers.all[LAYER_TOWER + stage];
    tiles_spread_weights(layer->inputs, net->weights + layer->weights,
                         net->points + stage * stage_points(&net->layers));
}

void float_net_free(FloatNet *net) {
    free(net->points);
}

Pass *pass_new(const FloatNet *net) {
    const Layers *layers = &net->layers;
    size_t width = (size_t)PASS_BOARDS * (size_t)layers->kind.channels;
    size_t cells = width * (size_t)layers->cells;
    size_t points = width * POINTS * (size_t)tiles_per_board(layers->kind.size);
    Pass *pass = memory_new_table(1, sizeof *pass);
    pass->net = net;
    for (int i = 0; i <= layers->depth; i++)
        pass->tower[i] = memory_new_table(cells, sizeof(float));
    for (int i = 0; i < layers->depth; i++)
        pass->spread[i] = memory_new_table(points, sizeof(float));
    for (int i = 0; i < 2; i++) {
        pass->slopes[i] = memory_new_table(cells, sizeof(float));
        pass->products[i] = memory_new_table(points, sizeof(float));
    }
    pass->point_gradient = memory_new_table(stage_points(layers), sizeof(float));
    return pass;
}

void pass_free(Pass *pass) {
    if (!pass)
        return;
    for (size_t i = 0; i < COUNT_OF(pass->tower); i++)
        free(pass->tower[i]);
    for (size_t i = 0; i < COUNT_OF(pass->spread); i++)
        free(pass->spread[i]);
    for (int i = 0; i < 2; i++) {
        free(pass->slopes[i]);
        free(pass->products[i]);
    }
    free(pass->point_gradient);
    free(pass);
}

const float *pass_tower_input(const Pass *pass, int stage) {
    return pass->tower[stage];
}

CPU_CLONES static void finish_rows(float *restrict out, const float *restrict biases, int rows,
                                   int width, bool relu) {
    for (; rows > 0; rows--, out += width) {
        for (int i = 0; i < width; i++) {
            float sum = out[i] + biases[i];
            out[i] = relu && sum < 0 ? 0 : sum;
        }
    }
}

// Takes slopes back through the relu that gave `out`, if there was one, and through the biases.
CPU_CLONES static void finish_rows_back(float *restrict slopes, const float *restrict out, int rows,
                                        int width, float *restrict bias_gradient) {
    for (int i = 0; out && i < rows * width; i++) {
        float slope = slopes[i];
        slopes[i] = out[i] > 0 ? slope : 0;
    }
    for (; rows > 0; rows--, slopes += width)
        for (int i = 0; i < width; i++)
            bias_gradient[i] += slopes[i];
}

// out[rows][outputs] = in[rows][reach] x weights + biases, with a relu unless it has one output.
static void end_forward(const Pass *pass, int index, const float *in, int rows, float *out) {
    const Layer *layer = &pass->net->layers.all[index];
    const float *weights = pass->net->weights;
    int reach = layer_reach(layer), outputs = layer->outputs;
    blas_multiply(rows, outputs, reach, matrix_plain(in, reach),
                  matrix_plain(weights + layer->weights, outputs), 0, out, outputs);
    finish_rows(out, weights + layer->biases, rows, outputs, outputs > 1);
}

// `out` is NULL without a relu. in_slopes, which may be NULL, keeps `keep` times what it held.
static void end_backward(const Pass *pass, int index, const float *in, int rows, const float *out,
                         float *slopes, float keep, float *in_slopes, float *gradient) {
    const Layer *layer = &pass->net->layers.all[index];
    int reach = layer_reach(layer), outputs = layer->outputs;
    finish_rows_back(slopes, out, rows, outputs, gradient + layer->biases);
    blas_multiply(reach, outputs, rows, matrix_transposed(in, reach), matrix_plain(slopes, outputs),
                  1, gradient + layer->weights, outputs);
    if (in_slopes)
        blas_multiply(rows, reach, outputs, matrix_plain(slopes, outputs),
                      matrix_transposed(pass->net->weights + layer->weights, outputs), keep,
                      in_slopes, reach);
}

static void stage_forward(const Pass *pass, int stage) {
    const FloatNet *net = pass->net;
    const float *weights = net->points + stage * stage_points(&net->layers);
    int width = pass->tiling.channels, stride = POINTS * width;
    tiles_spread(pass->tiling, pass->tower[stage], pass->spread[stage]);
    // For each point: products[tiles][outputs] = spread[tiles][inputs] x weights
    for (int at = 0; at < stride; at += width)
        blas_multiply(pass->tiling.tiles, width, width,
                      matrix_plain(pass->spread[stage] + at, stride),
                      matrix_plain(weights + at * width, width), 0, pass->products[0] + at, stride);
    tiles_gather(pass->tiling, pass->products[0],
                 net->weights + net->layers.all[LAYER_TOWER + stage].biases,
                 stage % 2 ? pass->tower[stage - 1] : NULL, pass->tower[stage + 1]);
}

// Adds to in_slopes.
static void stage_backward(const Pass *pass, int stage, float *slopes, float *in_slopes,
                           float *gradient) {
    const FloatNet *net = pass->net;
    const Layer *layer = &net->layers.all[LAYER_TOWER + stage];
    const float *weights = net->points + stage * stage_points(&net->layers);
    int width = pass->tiling.channels, stride = POINTS * width;
    finish_rows_back(slopes, pass->tower[stage + 1], pass->cells, width, gradient + layer->biases);
    tiles_gather_back(pass->tiling, slopes, pass->products[0]);
    // For each point: gradient = spread' x slopes, and the inputs' slopes = slopes x weights'
    for (int at = 0; at < stride; at += width) {
        Matrix out = matrix_plain(pass->products[0] + at, stride);
        blas_multiply(width, width, pass->tiling.tiles,
                      matrix_transposed(pass->spread[stage] + at, stride), out, 0,
                      pass->point_gradient + at * width, width);
        blas_multiply(pass->tiling.tiles, width, width, out,
                      matrix_transposed(weights + at * width, width), 0, pass->products[1] + at,
                      stride);
    }
    tiles_spread_weights_back(width, pass->point_gradient, gradient + layer->weights);
    tiles_spread_back(pass->tiling, pass->products[1], in_slopes);
}

void pass_forward(Pass *pass, const Board *boards, int count, Prediction *outputs) {
    const Layers *layers = &pass->net->layers;
    int size = layers->kind.size;
    pass->boards = count;
    pass->cells = count * layers->cells;
    pass->tiling = (Tiling){count * tiles_per_board(size), size, layers->kind.channels};
    for (int i = 0; i < count; i++)
        board_patches(boards[i], size, pass->patches + i * layers->cells * PATCH);
    end_forward(pass, LAYER_STEM, pass->patches, pass->cells, pass->tower[0]);
    for (int stage = 0; stage < layers->depth; stage++)
        stage_forward(pass, stage);
    end_forward(pass, LAYER_HEAD, pass->tower[layers->depth], pass->cells, pass->head);
    end_forward(pass, LAYER_POLICY, pass->head, pass->cells, pass->logits);
    end_forward(pass, LAYER_HIDDEN, pass->head, count, pass->hidden);
    end_forward(pass, LAYER_VALUE, pass->hidden, count, pass->values);
    for (int i = 0; i < count; i++) {
        outputs[i] = (Prediction){.value = pass->values[i]};
        for (int cell = 0; cell < layers->cells; cell++)
            outputs[i].logits[cell_square(cell, size)] = pass->logits[i * layers->cells + cell];
    }
}

void pass_backward(Pass *pass, const Prediction *slopes, float *gradient) {
    const Layers *layers = &pass->net->layers;
    for (int i = 0; i < pass->boards; i++) {
        pass->values[i] = slopes[i].value;
        for (int cell = 0; cell < layers->cells; cell++)
            pass->logits[i * layers->cells + cell] =
                slopes[i].logits[cell_square(cell, layers->kind.size)];
    }
    float *stream = pass->slopes[0], *middle = pass->slopes[1];
    end_backward(pass, LAYER_VALUE, pass->hidden, pass->boards, NULL, pass->values, 0,
                 pass->hidden_slopes, gradient);
    end_backward(pass, LAYER_HIDDEN, pass->head, pass->boards, pass->hidden, pass->hidden_slopes, 0,
                 pass->head_slopes, gradient);
    end_backward(pass, LAYER_POLICY, pass->head, pass->cells, NULL, pass->logits, 1,
                 pass->head_slopes, gradient);
    end_backward(pass, LAYER_HEAD, pass->tower[layers->depth], pass->cells, pass->head,
                 pass->head_slopes, 0, stream, gradient);
    for (int stage = layers->depth - 2; stage >= 0; stage -= 2) {
        memset(middle, 0, (size_t)pass->cells * (size_t)layers->kind.channels * sizeof *middle);
        stage_backward(pass, stage + 1, stream, middle, gradient);
        stage_backward(pass, stage, middle, stream, gradient);
    }
    end_backward(pass, LAYER_STEM, pass->patches, pass->cells, pass->tower[0], stream, 0, NULL,
                 gradient);
}
