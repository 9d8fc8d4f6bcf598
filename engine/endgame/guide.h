// Outside help with the order of the solver's moves, such as a net gives.
#pragma once

#include "engine/bitboard.h"

// Promise is in sixteenths of a legal move.
enum { MOBILITY = 16 };

typedef struct {
    Board next;
    int square;
    int promise; // for the player who makes the move
} Move;

typedef struct {
    // Adds to the promise of some of the board's moves, of which one should score above `alpha`.
    void (*rate)(void *context, Board board, int alpha, Move *moves, int count);
    void *context;
    int empties; // it is asked from this many empty squares
} Guide;
