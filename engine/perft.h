// Counts the leaves of the game tree. A pass is a ply, and a finished game is one leaf.
#pragma once

#include <stdatomic.h>

#include "engine/board.h"

// Once *stop is set, the count comes quickly and means nothing. `stop` may be NULL.
uint64_t perft(Board board, int size, int depth, const atomic_bool *stop);

// The two versions that perft() chooses from.
uint64_t perft_portable(Board board, int size, int depth, const atomic_bool *stop);
uint64_t perft_avx2(Board board, int size, int depth, const atomic_bool *stop);
