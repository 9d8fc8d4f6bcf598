// The Gumbel root (Danihelka et al., 2022): sequential halving over a sample of the moves.
#pragma once

#include "base/random.h"
#include "engine/search/constants.h"
#include "engine/search/tree.h"

// How values and priors combine: prior_weight x logit + sigma, where sigma is
// (visit_offset + the most visits) x value_scale x the value, rescaled from the range of all values
// to 0..1.
typedef struct {
    float value_scale;
    float least_range; // keeps tiny differences from being stretched
    float prior_weight;
    float visit_offset;
} GumbelMix;

// Here and below, `constants` are those of constants_values().
GumbelMix gumbel_choice_mix(const float *constants);

// For training. With the prior at full weight, each net would be sharper than the last, until the
// search no longer looked at second-best moves.
GumbelMix gumbel_target_mix(const float *constants);

typedef struct {
    float noise[MAX_MOVES], logits[MAX_MOVES]; // by edge
    uint8_t candidates[MAX_MOVES];             // edges, best first
    int count;                                 // of the candidates still in
    int visits_per_phase;
    int given; // visits in this phase
    GumbelMix mix;
} Halving;

// With `random` NULL there is no noise.
void halving_start(Halving *halving, const Node *root, const Edge *edges, int simulations,
                   const float *constants, Random *random);

// The edge to visit next.
int halving_next(Halving *halving, const Node *root, const Edge *edges);

// The edge to play. The temperature scales the noise.
int halving_choose(Halving *halving, const Node *root, const Edge *edges, float temperature);

// The value of the move that is best without noise.
float gumbel_value(const Node *root, const Edge *edges, const GumbelMix *mix);

// Writes the improved policy, the softmax of the mix, into MAX_MOVES floats.
void gumbel_improve(const Node *root, const Edge *edges, const GumbelMix *mix, float *policy);

// Writes a policy in which the visited moves share their priors out anew, by their values, and the
// others keep theirs. Its sharpness is the same in any position and after any number of
// simulations.
void gumbel_revalue(const Node *root, const Edge *edges, const float *constants, float *policy);
