// A game's moves measured against the best ones, as text and as JSON.
#pragma once

#include <stdio.h>

#include "cli/output/json.h"
#include "cli/players/players.h"
#include "engine/game.h"
#include "farm/analysis/analysis.h"

typedef struct {
    Colour mover;
    int empties; // before the move
    bool valued; // if not, only played.move is set
    bool exact;  // both moves were solved, and no other can be better, so the loss is certain
    bool forces_pass;
    MoveValue played, best; // `best` is the played move if none is better
} Verdict;

typedef struct {
    int moves, exact_moves; // those with values
    double lost;            // in discs
    int exact_lost;         // the part of `lost` that is certain
} Losses;

typedef struct {
    Game game;
    Verdict verdicts[SQUARES];
    Losses losses[2]; // by Colour
} Review;

// For one of our own players. `perfect` has no values beyond its reach, where it would never end.
// With `threads` 0 it takes the player's own, or else every core.
Analyst *named_analyst(const NamedPlayer *named, int threads, const Kernels *kernels,
                       const atomic_bool *stop, Error *error);

static const Inquiry EVERY_MOVE = {{MAX_MOVES, PASS}, 1};

// Both are rounded to a tenth of a disc.
double discs_rounded(double discs);
double verdict_loss(const Verdict *verdict);

// Shows its progress on the console, as the game with this number.
bool review_game(Analyst *analyst, const Game *game, size_t number, Console *console,
                 Review *review, Error *error);
void review_print(const Review *review);
void review_to_json(const Review *review, cJSON *object);

typedef struct {
    char text[3 * MAX_LINE_MOVES + 1];
} LineText;

LineText line_text(const Line *line, int size); // "f5 d6 c3"

void ranking_print(FILE *stream, const Analysis *analysis, int size);
cJSON *ranking_to_json(const Analysis *analysis, int size);
