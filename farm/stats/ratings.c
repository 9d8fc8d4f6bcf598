#include "farm/stats/ratings.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_STEPS = 200 };

// A match in which something was played.
typedef struct {
    size_t a, b;
    const uint64_t *pentanomial;
    double games, points; // of a, with the prior's
    double prior;         // drawn games that were not played
} Edge;

typedef struct {
    Edge *edges;
    size_t edge_count, players, anchor;
    double strength[MAX_RATED_PLAYERS]; // log odds of scoring against the anchor
    double *inverse; // [players][players], of the information; zero in the anchor's row and column
} Fit;

// Each player brings half a drawn game, shared among its matches, so that the prior is no stronger
// in a large field than in a small one.
static void collect_edges(Fit *fit, const Pairing *pairings, size_t count) {
    double matches[MAX_RATED_PLAYERS] = {0};
    for (const Pairing *pairing = pairings; pairing < pairings + count; pairing++) {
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
}

static bool is_connected(const Fit *fit) {
    bool linked[MAX_RATED_PLAYERS] = {0};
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
    double step[MAX_RATED_PLAYERS] = {0};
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
    return length;
}

// The variance of a match's points, from how its pairs scatter around the fit. A pair pulls the fit
// towards itself by its leverage, which is undone. The prior's part keeps the interval open when
// all pairs end alike.
static double points_variance(const Fit *fit, const Edge *edge) {
    double expected = expected_score(fit, edge);
    double scatter = 0;
    for (int i = 0; i < 5; i++)
        scatter += (double)edge->pentanomial[i] * pow(0.5 * i - 2 * expected, 2);
    double leverage = 2 * expected * (1 - expected) *
                      (influence(fit, edge, edge->a) - influence(fit, edge, edge->b));
    return scatter / (1 - leverage) + edge->prior / 2;
}

static EloEstimate estimate(const Fit *fit, size_t player) {
    double variance = 0;
    for (const Edge *edge = fit->edges; edge < fit->edges + fit->edge_count; edge++)
        variance += pow(influence(fit, edge, player), 2) * points_variance(fit, edge);
    double scale = 400 / log(10);
    double elo = scale * fit->strength[player];
    double reach = scale * 1.959964 * sqrt(variance);
    return (EloEstimate){elo, elo - reach, elo + reach};
}

bool ratings_fit(const Pairing *pairings, size_t count, size_t players, size_t anchor,
                 EloEstimate *ratings) {
    Fit fit = {.edges = memory_new(count, sizeof(Edge)),
               .players = players,
               .anchor = anchor,
               .inverse = memory_new(players * players, sizeof(double))};
    collect_edges(&fit, pairings, count);
    bool ok = is_connected(&fit);
    for (int step = 0; ok && step < MAX_STEPS; step++)
        if (improve(&fit) < 1e-9)
            break;
    for (size_t i = 0; ok && i < players; i++)
        ratings[i] = estimate(&fit, i);
    free(fit.edges);
    free(fit.inverse);
    return ok;
}
