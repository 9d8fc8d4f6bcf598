// Monte Carlo tree search that hands its leaves to the caller, who can batch them across games:
//
//     search_start(...);
//     while (search_next_leaf(search, &leaf))
//         search_feed(search, the prediction for leaf);
//     search_result(search, &result);
#pragma once

#include "base/random.h"
#include "engine/endgame/solver.h"
#include "engine/line.h"
#include "engine/search/constants.h"

enum { MAX_SIMULATIONS = 1000000 };

// ROOT_AUTO is Gumbel with noise, which learns more, and PUCT without, which plays better.
typedef enum { ROOT_GUMBEL, ROOT_PUCT, ROOT_AUTO } RootRule;

typedef struct {
    int simulations; // 0 plays the raw policy
    RootRule root;
    float exploration; // PUCT's constant
} SearchSettings;

// A kind of net keeps the edition that it was released with, so that stored games repeat. The
// second shuns wipe-outs, teaches the policy the moves' values, and flattens priors in matches.
typedef enum { FIRST_EDITION, SECOND_EDITION } SearchEdition;

typedef struct {
    Board board; // must have a legal move
    int size;
    SearchSettings settings;
    int solved_empties; // leaves with this many empty squares or fewer go to the solver
    Random *noise;      // makes the root explore, as in self-play; NULL searches for the best move
    float temperature;  // of the choice of move, given noise
    int kept_nodes;     // the most to keep of the last search's tree below this board
    SearchEdition edition;
    const float *constants; // of constants_values(), borrowed for the search; NULL for the usual
} SearchTask;

// For the mover. Logits of illegal squares are ignored.
typedef struct {
    float logits[SQUARES];
    float value; // an estimate of margin_value(), from -1 to 1
} Prediction;

typedef struct {
    int move;
    float value;             // of the best move, for the mover
    int simulations;         // the new ones: a forced move needs none
    float policy[MAX_MOVES]; // the improved policy, over the legal moves in order of square
} SearchResult;

typedef struct Search Search;

// What a final margin is worth, from -1 to 1: mostly its size, with a step for winning.
float margin_value(int margin, int size);

// The solver is borrowed.
Search *search_new(Solver *solver);
void search_free(Search *search);

void search_start(Search *search, const SearchTask *task);

// Allows more simulations, up to MAX_SIMULATIONS in all; false if there is no point in more.
bool search_extend(Search *search, int simulations);

// Ends the search as soon as it has a result.
void search_cut_short(Search *search);

bool search_next_leaf(Search *search, Board *leaf);
void search_feed(Search *search, const Prediction *prediction);
void search_result(Search *search, SearchResult *result);

// The most visited moves from the root on.
Line search_line(const Search *search);
