// What every legal move of a position is worth, in discs: for hints and for reviewing games.
#pragma once

#include "engine/alphabeta/ranking.h"
#include "farm/play/job.h"
#include "farm/play/value_discs.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

// From this many empty squares every move is solved, even if the player's own exact= is lower.
enum { ANALYSIS_EXACT_EMPTIES = 16 };

typedef struct {
    int move;
    float discs; // the final margin that the mover can expect after this move
    bool exact;  // `discs` is the margin under perfect play, and a whole number
    Line line;   // starts with the move
} MoveValue;

typedef struct {
    int count;                  // 0 if the mover has no move
    MoveValue moves[MAX_MOVES]; // best first; ties go to the lowest square
} Analysis;

typedef struct {
    Wanted wanted; // an alpha-beta search leaves the other moves out
    int lines;     // so many of the best moves get more than themselves as their line
} Inquiry;

typedef struct Analyst Analyst;

// `model` is borrowed, and NULL unless the player is a net. `stop` may be NULL, and may be cleared
// between calls. `perfect` solves whatever it is given, so check its reach first. It works on the
// player's threads, which change no answer unless it has a clock.
Analyst *analyst_new(const Player *player, Model *model, const Kernels *kernels,
                     const atomic_bool *stop, Error *error);
void analyst_free(Analyst *analyst);

// Nets and `perfect` always have values; other players only where the solver takes over.
bool analyst_has_values(const Analyst *analyst, Board board, int size);

// Alpha-beta searches the moves equally deep. MCTS gives each a search of its own with all its
// simulations, or an equal share of its time. That time bounds the solver too: a move that it does
// not finish gets an estimate. Fails with ERROR_INPUT if there are no values, and ERROR_INTERRUPTED
// once *stop is set.
bool analyst_rank(Analyst *analyst, Board board, int size, Inquiry inquiry, Analysis *analysis,
                  Error *error);

// NULL unless the move is among them.
const MoveValue *analysis_find(const Analysis *analysis, int move);
