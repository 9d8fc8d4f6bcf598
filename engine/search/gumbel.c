#include "engine/search/gumbel.h"

#include "base/memory.h"
#include "base/portable_math.h"

static const float VISIT_OFFSET = 50;
static const GumbelMix CHOICE = {0.25F, 0.25F, 1};
const GumbelMix GUMBEL_TARGET = {0.125F, 0.25F, 0.2F};

// A revalued logit is so many times the move's value, stretched back towards discs, plus some of
// the old logit.
static const float LOGITS_PER_VALUE = 14, STRETCH = 0.9F, OLD_LOGIT_SHARE = 0.2F;

enum { MAX_WIDTH = 16 };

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
    float scale =
        (VISIT_OFFSET + (float)most_visits) * mix->value_scale / MAX(high - low, mix->least_range);
    for (int i = 0; i < root->edge_count; i++)
        bonuses[i] = scale * (values[i] - low);
}

// A stable insertion sort, so that ties fall the same way everywhere.
static void rank(Halving *halving, const Node *root, const Edge *edges, float temperature) {
    float values[MAX_MOVES];
    float scores[MAX_MOVES];
    complete_values(root, edges, values);
    value_bonuses(root, edges, values, &CHOICE, scores);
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
                   Random *random) {
    halving->count = root->edge_count;
    for (int i = 0; i < halving->count; i++) {
        halving->candidates[i] = (uint8_t)i;
        halving->logits[i] = portable_log(edges[i].prior);
        halving->noise[i] = random ? random_gumbel(random) : 0;
    }
    rank(halving, root, edges, 1);
    // 4 moves for 10 simulations, 8 for 32: a small budget does better deep than wide.
    int width = 1;
    while (width < MIN(simulations, MAX_WIDTH) && 5 * width * width < 8 * simulations)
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

float gumbel_value(const Node *root, const Edge *edges) {
    float values[MAX_MOVES] = {0};
    float scores[MAX_MOVES];
    mix_scores(root, edges, &CHOICE, values, scores);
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

void gumbel_revalue(const Node *root, const Edge *edges, float *policy) {
    float shares[MAX_MOVES] = {0};
    float seen = 0;
    int count = 0;
    for (int i = 0; i < root->edge_count; i++) {
        if (edges[i].visits == 0)
            continue;
        float value = STRETCH * edges[i].value;
        shares[count++] = LOGITS_PER_VALUE * 0.5F * portable_log((1 + value) / (1 - value)) +
                          OLD_LOGIT_SHARE * portable_log(edges[i].prior);
        seen += edges[i].prior;
    }
    if (count > 0)
        portable_softmax(shares, count);
    const float *share = shares;
    for (int i = 0; i < root->edge_count; i++)
        policy[i] = edges[i].visits > 0 ? seen * *share++ : edges[i].prior;
}
