// PUCT selection, with KataGo's first-play value and root noise.
#pragma once

#include "base/random.h"
#include "engine/search/tree.h"

// The edge with the largest Q + c P sqrt(S) / (1 + N); the first of equals. `fpu` is how much an
// unvisited one is doubted.
int puct_select(const Node *node, const Edge *edges, float exploration, float fpu);

// Mixes Dirichlet noise into the priors. `alpha` is the sum over the edges.
void puct_add_noise(Edge *edges, int count, float share, float alpha, Random *random);

// The most visited edge, or with a temperature above 0 a draw by visits^(1 / temperature).
int puct_choose(const Edge *edges, int count, float temperature, Random *random);
