// Monte Carlo tree search that hands its leaves to the caller, who can batch them across games:
//
//     search_start(...);
//     while (search_next_leaf(search, &leaf))
//         search_feed(search, the prediction for leaf);
//     search_result(search, &result);
#pragma once

#include "base/random.h"
#include "engine/solver.h"

enum { MAX_SIMULATIONS = 10000000 };

typedef enum { ROOT_GUMBEL, ROOT_PUCT } RootRule;

typedef struct {
    int simulations; // 0 plays the raw policy
    RootRule root;
    float exploration; // PUCT's constant
} SearchSettings;

// For the mover. Logits of illegal squares are ignored.
typedef struct {
    float logits[SQUARES];
    float value; // an estimate of margin_value(), from -1 to 1
} Prediction;

typedef struct {
    int move;
    float value;             // for the mover
    int simulations;         // those really run: a forced move needs none
    float policy[MAX_MOVES]; // the improved policy, over the legal moves in order of square
} SearchResult;

typedef struct Search Search;

// What a final margin is worth, from -1 to 1: mostly its size, with a step for winning.
float margin_value(int margin, int size);

// Leaves with few empty squares go to `solver`, which is borrowed.
Search *search_new(Solver *solver);
void search_free(Search *search);

// The board must have a legal move. With `noise` the root explores, as in self-play, and the move
// is drawn at `temperature`; with NULL the search is for the best move.
void search_start(Search *search, Board board, int size, const SearchSettings *settings,
                  Random *noise, float temperature);
bool search_next_leaf(Search *search, Board *leaf);
void search_feed(Search *search, const Prediction *prediction);
void search_result(Search *search, SearchResult *result);
