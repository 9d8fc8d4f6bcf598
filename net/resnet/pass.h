// The residual net in floats: forward and backward over a few boards, on OpenBLAS.
#pragma once

#include "engine/search/mcts.h"
#include "net/resnet/layers.h"

enum { PASS_BOARDS = 16 };

// Threads can share one. After the weights change, refresh each layer of the tower.
typedef struct {
    Layers layers;
    const float *weights; // [layers.floats]; borrowed
    float *points;        // the tower's weights, spread
} FloatNet;

// With NULL weights, set them and refresh before the first pass.
FloatNet float_net_new(NetKind kind, const float *weights);
void float_net_refresh(const FloatNet *net, int stage);
void float_net_free(FloatNet *net);

// One thread's activations.
typedef struct Pass Pass;

Pass *pass_new(const FloatNet *net);
void pass_free(Pass *pass);

// Up to PASS_BOARDS boards. Values are before tanh.
void pass_forward(Pass *pass, const Board *boards, int count, Prediction *outputs);

// Given the loss's slope by each output of the last forward pass, adds to gradient[layers.floats].
void pass_backward(Pass *pass, const Prediction *slopes, float *gradient);

// What a layer of the tower read in the last forward pass: [boards][cells][channels].
const float *pass_tower_input(const Pass *pass, int stage);
