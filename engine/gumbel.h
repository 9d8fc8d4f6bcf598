// The Gumbel root (Danihelka et al., 2022): sequential halving over a sample of the moves.
#pragma once

#include "base/random.h"
#include "engine/tree.h"

typedef struct {
    float noise[MAX_MOVES], logits[MAX_MOVES]; // by edge
    uint8_t candidates[MAX_MOVES];             // edges, best first
    int count;                                 // of the candidates still in
    int visits_per_phase;
    int given; // visits in this phase
} Halving;

// With `random` NULL there is no noise.
void halving_start(Halving *halving, const Node *root, const Edge *edges, int simulations,
                   Random *random);

// The edge to visit next.
int halving_next(Halving *halving, const Node *root, const Edge *edges);

// The edge to play. At temperature 1 it is a draw from the improved policy.
int halving_choose(Halving *halving, const Node *root, const Edge *edges, float temperature);

// Writes the improved policy, softmax(logits + sigma), and returns the value of following it.
float gumbel_improve(const Node *root, const Edge *edges, float *policy);
