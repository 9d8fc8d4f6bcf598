// The clocks of an NBoard game. The protocol sends no time left, only the game's time control and
// the time that each move took.
#pragma once

#include "engine/game.h"
#include "engine/time_control.h"

// Starts as {0}, which is no clock. Times are in seconds.
typedef struct {
    GameClock starts[2];     // by colour; `left` is 0 without a clock
    double stated[SQUARES];  // by ply; 0 if the GUI gave none
    double thought[SQUARES]; // by ply, as the engine timed itself
} NboardClock;

// For `game`, which is what the valid `ggf` holds. What the engine has timed of the moves that it
// shares with `before` still counts.
void nboard_clock_set(NboardClock *clock, const char *ggf, const Game *game, const Game *before);

// The time in "F5/eval/time", or 0.
double nboard_move_seconds(const char *move);

// The clock of the player to move. False if there is none.
bool nboard_clock_read(const NboardClock *clock, const Game *game, GameClock *reading);
