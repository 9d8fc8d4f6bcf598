#include "engine/search/puct.h"

#include <math.h>

#include "base/portable_math.h"

int puct_select(const Node *node, const Edge *edges, float exploration, float fpu) {
    float seen = 0;
    for (int i = 0; i < node->edge_count; i++)
        seen += edges[i].prior * (float)(edges[i].visits > 0);
    // The node's own evaluation counts as a visit, so that priors decide the first choice.
    float visits = (float)(node->visits + 1);
    float unvisited = node->total / visits - fpu * sqrtf(seen);
    float reach = exploration * sqrtf(visits);

    int best = 0;
    float best_score = -INFINITY;
    for (int i = 0; i < node->edge_count; i++) {
        const Edge *edge = &edges[i];
        float value = edge->value + unvisited * (float)(edge->visits == 0);
        float score = value + reach * edge->prior / (float)(1 + edge->visits);
        best = score > best_score ? i : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

// Marsaglia's polar method.
static float draw_normal(Random *random) {
    for (;;) {
        float x = 2 * random_unit(random) - 1;
        float y = 2 * random_unit(random) - 1;
        float square = x * x + y * y;
        if (square < 1)
            return x * sqrtf(-2 * portable_log(square) / square);
    }
}

// Marsaglia and Tsang (2000) for shape + 1, scaled by U^(1 / shape) to serve shapes below 1.
static float draw_gamma(Random *random, float shape) {
    float d = shape + 2.0F / 3;
    float scale = portable_exp(portable_log(random_unit(random)) / shape);
    for (;;) {
        float x = draw_normal(random);
        float root = 1 + x / sqrtf(9 * d);
        float v = root * root * root;
        float u = random_unit(random);
        if (v > 1e-20F && portable_log(u) < 0.5F * x * x + d * (1 - v + portable_log(v)))
            return d * v * scale;
    }
}

void puct_add_noise(Edge *edges, int count, float share, float alpha, Random *random) {
    float noise[MAX_MOVES];
    float sum = 0;
    for (int i = 0; i < count; i++) {
        noise[i] = draw_gamma(random, alpha / (float)count);
        sum += noise[i];
    }
    for (int i = 0; i < count; i++)
        edges[i].prior += share * (noise[i] / sum - edges[i].prior);
}

int puct_choose(const Edge *edges, int count, float temperature, Random *random) {
    int best = 0;
    float best_score = -INFINITY;
    for (int i = 0; i < count; i++) {
        if (edges[i].visits == 0)
            continue;
        float score = (float)edges[i].visits;
        if (temperature > 0)
            score = portable_log(score) + temperature * random_gumbel(random);
        if (score > best_score || (score == best_score && edges[i].value > edges[best].value)) {
            best = i;
            best_score = score;
        }
    }
    return best;
}
