// Grades a player on positions whose exact scores are known.
#pragma once

#include "engine/formats/tagged_game.h"
#include "farm/play/job.h"
#include "net/model.h"

enum { SCORE_UNKNOWN = INT8_MIN };

// Scores are final margins for the mover of game.now, who has a legal move.
typedef struct {
    Game game;
    int score;
    int8_t move_scores[SQUARES];
} Puzzle;

typedef enum {
    PUZZLE_FOUND,
    PUZZLE_NOTHING_TO_PLAY, // the game is over by the position that the score is for
    PUZZLE_UNSCORED,
} PuzzleStatus;

// From an OBF position with scored moves, or a game with a theoretical score.
PuzzleStatus puzzle_from(const TaggedGame *game, Puzzle *puzzle);

// Sums over positions. Starts as {0}.
typedef struct {
    uint64_t valued;        // positions to which the player gave a value
    uint64_t right_results; // ... that tells win, draw and loss apart correctly
    double value_error;     // in discs
    uint64_t graded;        // positions in which every move's score could be known
    uint64_t best_moves;
    uint64_t kept_results; // moves that keep the win or the draw
    uint64_t discs_lost;
} Grades;

typedef struct {
    const Player *player;
    Model *model;
    const Kernels *kernels;
    uint64_t seed;
    int solve_empties; // a move with no listed score is solved in positions up to this deep
    int threads;
    const atomic_bool *stop;
    void (*progress)(void *context, size_t done, size_t total); // called from any thread
    void *context;
} Grading;

// All puzzles must have one size. The result does not depend on the number of threads.
bool grading_run(const Grading *grading, const Puzzle *puzzles, size_t count, Grades *grades,
                 Error *error);
