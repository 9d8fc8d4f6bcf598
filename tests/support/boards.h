#pragma once

#include "engine/game.h"
#include "engine/simple_players.h"

// Positions with a legal move, from random games.
static inline void random_boards(int size, uint64_t seed, Board *boards, int count) {
    Random random = random_stream(seed, 0, 0);
    Position position = position_start(size);
    for (int i = 0; i < count; i++) {
        for (int step = 0; step < 5; step++) {
            position_play(&position, random_move(position.board, size, &random));
            if (position_is_over(&position))
                position = position_start(size);
        }
        boards[i] = position.board;
    }
}
