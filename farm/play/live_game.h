// One game in progress: whose turn it is, what randomness it gets, and what is recorded.
#pragma once

#include "base/awake_clock.h"
#include "farm/play/record.h"
#include "farm/play/turn.h"

typedef struct {
    const Job *job;
    GameRecord record;
    TaskCost cost;
    Turn turns[2];         // by player, each with its own tree
    bool has_moved[2];     // in this game
    bool has_greedy;       // whether one side of this episode is greedy at first
    GameClock clocks[2];   // by colour, for players who have one
    double turn_began;     // on clock_seconds(), for those
    Random random;         // of the current ply
    AwakeClock *awake;     // NULL if the job is pure
    double stopped_before; // its stopped seconds when the game began
} LiveGame;

// `opening` is ignored for episodes, which draw their own.
void live_game_start(LiveGame *live, uint32_t index, const Game *opening);

bool live_game_is_over(const LiveGame *live); // played out, or lost by a fault

// Whether a player ran out of time while this process stood still, so that it must be played again.
bool live_game_is_void(const LiveGame *live);

// Whether the rest of the game is adjudicated, which the second does one move at a time.
bool live_game_awaits_solver(const LiveGame *live);
void live_game_adjudicate_move(LiveGame *live, Solver *solver);

// The place in job->players of the player to move.
int live_game_mover(const LiveGame *live);

// The turn of the player to move.
Turn *live_game_turn(LiveGame *live);

void live_game_start_turn(LiveGame *live);

// Records and plays the finished turn's move, or in an episode now and then a random or a greedy
// one. The turn took `seconds`.
void live_game_end_turn(LiveGame *live, double seconds);
