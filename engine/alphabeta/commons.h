// What the threads of an alpha-beta search share.
#pragma once

#include "engine/alphabeta/evaluator.h"
#include "engine/alphabeta/score_scale.h"
#include "engine/alphabeta/transpositions.h"
#include "engine/busy_positions.h"
#include "engine/search/constants.h"

// Depth is a budget, of which a move takes more the less likely the net's policy finds it.
enum { PLY = 8 }; // what a fairly likely move takes

enum { GAP_ONE = 16 }; // stands for a gap of 1 between two logits

typedef struct {
    Evaluator evaluator;
    ScoreScale scale;
    Transpositions table;
    BusyPositions *busy; // NULL with one thread
    const atomic_bool *stop;
    double deadline;              // on clock_seconds()
    atomic_bool is_answered;      // by one of the threads, so the others can stop
    float chances[UINT8_MAX + 1]; // of a move with each gap, if the most likely one has 1
    float spreads[MAX_DEPTH + 1]; // grow as the variance that each depth adds to the net's score
    float constants[SEARCH_CONSTANT_COUNT];
    int own_share; // SEARCH_SMOOTHING in 256ths
} SearchCommons;
