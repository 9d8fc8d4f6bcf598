// Fixed opponents. Each needs a board with a legal move.
#pragma once

#include "base/random.h"
#include "engine/board.h"

enum { MAX_MINIMAX_DEPTH = 10 };

int random_move(Board board, int size, Random *random);

// Turns over the most discs. Ties go to the lowest square.
int greedy_move(Board board, int size);

// Alpha-beta over a hand-written evaluation. Ties go to the lowest square.
int minimax_move(Board board, int size, int depth);

// That search's value for the mover, where 1 is worth as much as one more legal move. A game that
// ends within the search counts for over a thousand a disc.
double minimax_value(Board board, int size, int depth);
