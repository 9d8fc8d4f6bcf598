#include "farm/stats/ratings.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "farm/stats/interval.h"

enum {
    MAX_STEPS = 200,
    FARTHEST = 10, // log odds from the fit, at which the information can still be inverted
};

// A match in which something was played.
typedef struct {
    size_t a, b;
    const uint64_t *pentanomial;
    double games, points; // of a, with the prior's
    double prior;         // drawn games that were not played
} Edge;

typedef struct RatingScale {
    Edge *edges;
    size_t edge_count, players, anchor;
    double *strength; // by player: log odds of scoring against the anchor
    double *inverse;  // [players][players], of the information; zero in the anchor's row and column
} Fit;

// Each player brings half a drawn game, shared among its matches, so that the prior is no stronger
// in a large field than in a small one.
static void collect_edges(Fit *fit, const Pairing *pairings, size_t count) {
    double *matches = memory_new(fit->players, sizeof(double));
    for (size_t place = 0; place < count; place++) {
        const Pairing *pairing = &pairings[place];
        Edge edge = {
            .a = pairing->first, .b = pairing->second, .pentanomial = pairing->score.pentanomial};
        for (int i = 0; i < 5; i++) {
            edge.games += 2 * (double)edge.pentanomial[i];
            edge.points += 0.5 * i * (double)edge.pentanomial[i];
        }
        if (edge.games == 0)
            continue;
        fit->edges[fit->edge_count++] = edge;
        matches[edge.a]++;
        matches[edge.b]++;
    }
    for (Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++) {
        edge->prior = 0.5 / matches[edge->a] + 0.5 / matches[edge->b];
        edge->games += edge->prior;
        edge->points += edge->prior / 2;
    }
    free(matches);
}

static bool is_connected(const Fit *fit) {
    bool *linked = memory_new(fit->players, sizeof(bool));
    linked[fit->anchor] = true;
    size_t count = 1;
    for (size_t round = 1; round < fit->players; round++) {
        for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++) {
            if (linked[edge->a] != linked[edge->b]) {
                linked[edge->a] = linked[edge->b] = true;
                count++;
            }
        }
    }
    free(linked);
    return count == fit->players;
}

static double expected_score(const Fit *fit, const Edge *edge) {
    return 1 / (1 + exp(fit->strength[edge->b] - fit->strength[edge->a]));
}

// Gauss-Jordan in place. Without the anchor's row and column the matrix is positive definite, so
// it needs no pivoting.
static void invert_without(double *matrix, size_t n, size_t anchor) {
    for (size_t i = 0; i < n; i++)
        matrix[i * n + anchor] = matrix[anchor * n + i] = 0;
    for (size_t k = 0; k < n; k++) {
        if (k == anchor)
            continue;
        double *row = &matrix[k * n];
        double pivot = row[k];
        row[k] = 1;
        for (size_t j = 0; j < n; j++)
            row[j] /= pivot;
        for (size_t i = 0; i < n; i++) {
            if (i == k)
                continue;
            double factor = matrix[i * n + k];
            matrix[i * n + k] = 0;
            for (size_t j = 0; j < n; j++)
                matrix[i * n + j] -= factor * row[j];
        }
    }
}

static void update_inverse(Fit *fit) {
    size_t n = fit->players;
    memset(fit->inverse, 0, n * n * sizeof(double));
    for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++) {
        double expected = expected_score(fit, edge);
        double information = edge->games * expected * (1 - expected);
        fit->inverse[edge->a * n + edge->a] += information;
        fit->inverse[edge->b * n + edge->b] += information;
        fit->inverse[edge->a * n + edge->b] -= information;
        fit->inverse[edge->b * n + edge->a] -= information;
    }
    invert_without(fit->inverse, n, fit->anchor);
}

// How far one more point for `a` in this match moves the player's strength.
static double influence(const Fit *fit, const Edge *edge, size_t player) {
    const double *row = &fit->inverse[player * fit->players];
    return row[edge->a] - row[edge->b];
}

// One Newton step; returns its length. A long step is cut to log(1 + length), which always raises a
// logistic likelihood.
static double improve(Fit *fit) {
    update_inverse(fit);
    double *step = memory_new(fit->players, sizeof(double));
    for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++) {
        double surplus = edge->points - edge->games * expected_score(fit, edge);
        for (size_t i = 0; i < fit->players; i++)
            step[i] += influence(fit, edge, i) * surplus;
    }
    double length = 0;
    for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++)
        length = fmax(length, fabs(step[edge->a] - step[edge->b]));
    for (size_t i = 0; length > 0 && i < fit->players; i++)
        fit->strength[i] += step[i] * log1p(length) / length;
    free(step);
    return length;
}

// One end of a player's interval: the lower with `side` 1, and the upper with -1.
typedef struct {
    const Fit *fit;
    const double *shares; // by player: how far it moves along when ours moves by 1
    int side;
    Excess *terms; // room for five a match, and one more
} Bound;

// A claim moves the player by `distance`, and each other player by the share of it that fits the
// games best. Each pair's excess over the claim then counts by its influence on the player. With
// two players this is the interval of their duel.
static double evidence(void *context, double distance) {
    const Bound *bound = context;
    const Fit *fit = bound->fit;
    Excess *term = bound->terms, worst = {.pairs = 1};
    for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++) {
        // All is seen from the side whose points speak against the claim.
        double pull = bound->side * (bound->shares[edge->a] - bound->shares[edge->b]);
        double weight = fabs(pull), lead = fit->strength[edge->a] - fit->strength[edge->b];
        double claim = 1 / (1 + exp(weight * distance - (pull > 0 ? lead : -lead)));
        const Excess *first = term;
        for (int i = 0; i < 5; i++) {
            double pairs = (double)edge->pentanomial[pull > 0 ? i : 4 - i];
            if (pairs > 0)
                *term++ = (Excess){pairs, weight * (i / 4.0 - claim)};
        }
        // A side that lost every game could be any weaker, so there the prior sets the limit.
        if (term == first + 1 && edge->pentanomial[pull > 0 ? 0 : 4] > 0)
            *term++ = (Excess){edge->prior / 2, weight * (0.5 - claim)};
        worst.excess = fmin(worst.excess, -weight * claim);
    }
    *term++ = worst;
    return interval_deviate(bound->terms, (size_t)(term - bound->terms));
}

static void find_shares(const Fit *fit, size_t player, double *shares) {
    const double *row = &fit->inverse[player * fit->players];
    for (size_t i = 0; i < fit->players; i++)
        shares[i] = row[i] / row[player];
}

// Lopsided matches tell much more or less at the bound than at the fit, so the shares are taken
// again there. Shares that suit badly only blur the evidence, so the nearer bound is kept.
static double reach(const Fit *fit, size_t player, int side) {
    double shares[MAX_RATED_PLAYERS], strength[MAX_RATED_PLAYERS];
    Bound bound = {fit, shares, side, memory_new(5 * fit->edge_count + 1, sizeof(Excess))};
    find_shares(fit, player, shares);
    double distance = interval_reach(evidence, &bound);
    Fit moved = *fit;
    moved.inverse = memory_new(fit->players * fit->players, sizeof(double));
    moved.strength = strength;
    for (size_t i = 0; i < fit->players; i++)
        strength[i] = fit->strength[i] - side * fmin(distance, FARTHEST) * shares[i];
    update_inverse(&moved);
    find_shares(&moved, player, shares);
    distance = fmin(distance, interval_reach(evidence, &bound));
    free(moved.inverse);
    free(bound.terms);
    return distance;
}

static EloEstimate estimate(const Fit *fit, size_t player) {
    if (player == fit->anchor)
        return (EloEstimate){0};
    double below = reach(fit, player, 1), above = reach(fit, player, -1);
    double strength = fit->strength[player];
    return (EloEstimate){ELO_PER_LOG_ODDS * strength, ELO_PER_LOG_ODDS * (strength - below),
                         ELO_PER_LOG_ODDS * (strength + above)};
}

RatingScale *rating_scale_fit(const Pairing *pairings, size_t count, size_t players,
                              size_t anchor) {
    Fit *fit = memory_new(1, sizeof *fit);
    *fit = (Fit){.edges = memory_new(count, sizeof(Edge)),
                 .players = players,
                 .anchor = anchor,
                 .strength = memory_new(players, sizeof(double)),
                 .inverse = memory_new(players * players, sizeof(double))};
    collect_edges(fit, pairings, count);
    if (!is_connected(fit)) {
        rating_scale_free(fit);
        return NULL;
    }
    for (int step = 0; step < MAX_STEPS; step++)
        if (improve(fit) < 1e-9)
            break;
    return fit;
}

void rating_scale_free(RatingScale *scale) {
    if (!scale)
        return;
    free(scale->edges);
    free(scale->strength);
    free(scale->inverse);
    free(scale);
}

bool ratings_fit(const Pairing *pairings, size_t count, size_t players, size_t anchor,
                 EloEstimate *ratings) {
    Fit *fit = rating_scale_fit(pairings, count, players, anchor);
    if (!fit)
        return false;
    for (size_t i = 0; i < players; i++)
        ratings[i] = estimate(fit, i);
    rating_scale_free(fit);
    return true;
}

double rating_scale_elo(const RatingScale *scale, size_t player) {
    return ELO_PER_LOG_ODDS * scale->strength[player];
}

// Of the points of a whole match, around those that the fit expects. One pair is added that is as
// likely won as lost, since a match of draws alone does not show that no other result can come.
static double points_variance(const Fit *fit, const Edge *edge) {
    double expected = expected_score(fit, edge);
    double sum = 4 * expected * (1 - expected);
    for (int i = 0; i < 5; i++)
        sum += (double)edge->pentanomial[i] * pow(0.5 * i - 2 * expected, 2);
    return sum;
}

double rating_scale_variance(const RatingScale *scale, const RatingTerm *terms, size_t count) {
    double variance = 0;
    for (const Edge *edge = scale->edges; edge < scale->edges + scale->edge_count; edge++) {
        double pull = 0;
        for (const RatingTerm *term = terms; term < terms + count; term++)
            pull += term->weight * influence(scale, edge, term->player);
        variance += pull * pull * points_variance(scale, edge);
    }
    return ELO_PER_LOG_ODDS * ELO_PER_LOG_ODDS * variance;
}

static double information(const Fit *fit, size_t a, size_t b) {
    double expected = expected_score(fit, &(Edge){.a = a, .b = b});
    return expected * (1 - expected);
}

double rating_scale_worth(const RatingScale *scale, size_t a, size_t b) {
    const Edge edge = {.a = a, .b = b};
    return information(scale, a, b) * (influence(scale, &edge, a) - influence(scale, &edge, b));
}

// Sherman and Morrison's formula.
void rating_scale_expect(RatingScale *scale, size_t a, size_t b, double games) {
    size_t n = scale->players;
    double *pull = memory_new(n, sizeof(double));
    for (size_t i = 0; i < n; i++)
        pull[i] = influence(scale, &(Edge){.a = a, .b = b}, i);
    double added = games * information(scale, a, b);
    double factor = added / (1 + added * (pull[a] - pull[b]));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            scale->inverse[i * n + j] -= factor * pull[i] * pull[j];
    free(pull);
}
