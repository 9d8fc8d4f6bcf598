// A slow twin of the rules on a plain array, sharing no code with the engine.
#pragma once

#include "base/random.h"
#include "engine/endgame/solver.h"
#include "engine/game.h"

uint64_t naive_flips(Board board, int size, int square);
uint64_t naive_moves(Board board, int size);
Board naive_play(Board board, int size, int square);
int naive_margin(Board board, int size);
int naive_transform(int square, int symmetry);

// Negamax without pruning.
Solution naive_solve(Board board, int size);

// Discs thrown on the board, in uneven shares, whether or not a game could lead there.
Board scattered_board(int size, int empties, Random *random);

// Random moves until `empties` squares are left or the game is over.
Game random_game(int size, int empties, Random *random);
