// One game in progress: whose turn it is, what randomness it gets, and what is recorded.
#pragma once

#include "farm/play/record.h"
#include "farm/play/turn.h"

typedef struct {
    const Job *job;
    GameRecord record;
    GameCost cost;
    Turn turns[2];     // by player, each with its own tree
    bool has_moved[2]; // in this game
    Random random;     // of the current ply
} Table;

// `opening` is ignored for episodes, which draw their own.
void table_start(Table *table, uint32_t index, const Game *opening);

// The place in job->players of the player to move.
int table_mover(const Table *table);

// The turn of the player to move.
Turn *table_turn(Table *table);

void table_start_turn(Table *table);

// Records and plays the finished turn's move, or in an episode now and then a random one.
void table_end_turn(Table *table);
