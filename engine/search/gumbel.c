#include "engine/search/gumbel.h"

#include "base/memory.h"
#include "base/portable_math.h"

GumbelMix gumbel_choice_mix(const float *constants) {
    return (GumbelMix){constants[SEARCH_GUMBEL_SCALE], constants[SEARCH_GUMBEL_RANGE], 1,
                       constants[SEARCH_GUMBEL_VISITS]};
}

GumbelMix gumbel_target_mix(const float *constants) {
    GumbelMix mix = gumbel_choice_mix(constants);
    mix.value_scale *= constants[SEARCH_TARGET_SIGMA];
    mix.prior_weight = constants[SEARCH_TARGET_PRIOR];
    return mix;
}

// Unvisited moves get a blend of the net's value and the values of the visited ones.
static void complete_values(const Node *root, const Edge *edges, float *values) {
    float seen = 0;
    float weighted = 0;
    for (int i = 0; i < root->edge_count; i++) {
        if (edges[i].visits > 0) {
            seen += edges[i].prior;
            weighted += edges[i].prior * edges[i].value;
        }
    }
    float visits = (float)root->visits;
    float blend =
        seen > 0 ? (root->estimate + visits * weighted / seen) / (1 + visits) : root->estimate;
    for (int i = 0; i < root->edge_count; i++)
        values[i] = edges[i].visits > 0 ? edges[i].value : blend;
}

// Sigma: what the values add to the logits.
static void value_bonuses(const Node *root, const Edge *edges, const float *values,
                          const GumbelMix *mix, float *bonuses) {
    float low = 1;
    float high = -1;
    int most_visits = 0;
    for (int i = 0; i < root->edge_count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
        most_visits = MAX(most_visits, edges[i].visits);
    }
    float scale = (mix->visit_offset + (float)most_visits) * mix->value_scale /
                  MAX(high - low, mix->least_range);
    for (int i = 0; i < root->edge_count; i++)
        bonuses[i] = scale * (values[i] - low);
}

// A stable insertion sort, so that ties fall the same way everywhere.
static void rank(Halving *halving, const Node *root, const Edge *edges, float temperature) {
    float values[MAX_MOVES];
    float scores[MAX_MOVES];
    complete_values(root, edges, values);
    value_bonuses(root, edges, values, &halving->mix, scores);
    for (int i = 0; i < root->edge_count; i++)
        scores[i] += halving->logits[i] + temperature * halving->noise[i];
    uint8_t *order = halving->candidates;
    for (int i = 1; i < halving->count; i++) {
        uint8_t edge = order[i];
        int place = i;
        for (; place > 0 && scores[order[place - 1]] < scores[edge]; place--)
            order[place] = order[place - 1];
        order[place] = edge;
    }
}

void halving_start(Halving *halving, const Node *root, const Edge *edges, int simulations,
                   const float *constants, Random *random) {
    halving->mix = gumbel_choice_mix(constants);
    halving->count = root->edge_count;
    for (int i = 0; i < halving->count; i++) {
        halving->candidates[i] = (uint8_t)i;
        halving->logits[i] = portable_log(edges[i].prior);
        halving->noise[i] = random ? random_gumbel(random) : 0;
    }
    rank(halving, root, edges, 1);
    // 4 moves for 10 simulations, 8 for 32: a small budget does better deep than wide.
    int width = 1;
    int most = MIN(simulations, (int)constants[SEARCH_GUMBEL_MOVES]);
    while (width < most &&
           (float)(width * width) < constants[SEARCH_GUMBEL_WIDTH] * (float)simulations)
        width++;
    halving->count = MIN(halving->count, width);
    int phases = 1;
    while (1 << phases < halving->count)
        phases++;
    halving->visits_per_phase = simulations / phases;
    halving->given = 0;
}

int halving_next(Halving *halving, const Node *root, const Edge *edges) {
    int each = MAX(1, halving->visits_per_phase / halving->count);
    if (halving->given == each * halving->count) {
        rank(halving, root, edges, 1);
        halving->count = MIN(halving->count, MAX(2, halving->count / 2));
        halving->given = 0;
    }
    return halving->candidates[halving->given++ % halving->count];
}

int halving_choose(Halving *halving, const Node *root, const Edge *edges, float temperature) {
    rank(halving, root, edges, temperature);
    return halving->candidates[0];
}

static void mix_scores(const Node *root, const Edge *edges, const GumbelMix *mix, float *values,
                       float *scores) {
    complete_values(root, edges, values);
    value_bonuses(root, edges, values, mix, scores);
    for (int i = 0; i < root->edge_count; i++)
        scores[i] += mix->prior_weight * portable_log(edges[i].prior);
}

float gumbel_value(const Node *root, const Edge *edges, const GumbelMix *mix) {
    float values[MAX_MOVES] = {0};
    float scores[MAX_MOVES];
    mix_scores(root, edges, mix, values, scores);
    int best = 0;
    for (int i = 1; i < root->edge_count; i++)
        best = scores[i] > scores[best] ? i : best;
    return values[best];
}

void gumbel_improve(const Node *root, const Edge *edges, const GumbelMix *mix, float *policy) {
    float values[MAX_MOVES];
    memset(policy, 0, MAX_MOVES * sizeof *policy);
    mix_scores(root, edges, mix, values, policy);
    portable_softmax(policy, root->edge_count);
}

// A revalued logit is so many times the move's value, stretched back towards discs, plus some of
// the old logit.
void gumbel_revalue(const Node *root, const Edge *edges, const float *constants, float *policy) {
    float shares[MAX_MOVES] = {0};
    float seen = 0;
    int count = 0;
    for (int i = 0; i < root->edge_count; i++) {
        if (edges[i].visits == 0)
            continue;
        float value = constants[SEARCH_TARGET_STRETCH] * edges[i].value;
        shares[count++] =
            constants[SEARCH_TARGET_SCALE] * 0.5F * portable_log((1 + value) / (1 - value)) +
            constants[SEARCH_TARGET_PRIOR] * portable_log(edges[i].prior);
        seen += edges[i].prior;
    }
    if (count > 0)
        portable_softmax(shares, count);
    const float *share = shares;
    for (int i = 0; i < root->edge_count; i++)
        policy[i] = edges[i].visits > 0 ? seen * *share++ : edges[i].prior;
}
