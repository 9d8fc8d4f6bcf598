// The rules of the game, and its symmetries.
#pragma once

#include "engine/bitboard.h"

uint64_t board_moves(Board board, int size);

// The discs that a move on an empty square turns over; none if it is illegal.
uint64_t board_flips(Board board, int square);

// After a legal move, seen by the other player, who may have to pass.
Board board_play(Board board, int square);

// The final score for `own` if the game ended here. Empty squares go to the winner.
int board_margin(Board board, int size);

// Bit 0 of `symmetry` mirrors left and right, then bit 1 top and bottom, then bit 2 transposes.
uint64_t bits_transform(uint64_t bits, int symmetry);
int square_transform(int square, int symmetry);
Board board_transform(Board board, int symmetry);

// The same board for all eight symmetric ones.
Board board_canonical(Board board);
