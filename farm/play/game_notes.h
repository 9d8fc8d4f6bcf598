// What is noted about a game beside its moves. It differs from one playing to the next, so it is no
// part of a digest or an audit.
#pragma once

#include "base/bytes.h"
#include "engine/board.h"

// In seconds, as scaled to the worker's speed; all 0 for a player without a clock.
typedef struct {
    float game, increment; // of tc=
    float move;            // of time=
} NotedClock;

typedef struct {
    float seconds;
    float value; // the margin that the mover expects, in discs; NaN if it gave none
} MoveNote;

typedef struct {
    bool present;
    int64_t began;           // in seconds since 1970, UTC
    NotedClock clocks[2];    // by colour
    MoveNote moves[SQUARES]; // by ply, for the moves that the players chose
} GameNotes;

// The notes on the moves from ply `first` up to `end`.
void game_notes_encode(const GameNotes *notes, int first, int end, Buffer *out);
bool game_notes_decode(Reader bytes, int first, int end, GameNotes *notes);
