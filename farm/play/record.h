// A finished game as it is sent, stored and hashed.
#pragma once

#include "engine/game.h"
#include "farm/engines/fault.h"
#include "farm/play/game_notes.h"
#include "farm/play/job.h"
#include "farm/task_cost.h"

enum {
    MAX_RECORD_BYTES = 8192,
    TARGET_VALUE_ONE = 32767,
};

// What the search thought of the position before one move.
typedef struct {
    int16_t value; // for the mover, in units of 1 / TARGET_VALUE_ONE
    bool exact;    // the value is the solver's
    bool random;   // the move played was random, so what follows says nothing of this position
    uint8_t moves; // the number of legal moves
    uint8_t policy[MAX_MOVES]; // relative weights of the legal moves, in order of square
} Target;

typedef struct {
    uint32_t index;
    Game game;
    int opening_length; // moves that no player chose
    bool has_targets;
    Target targets[SQUARES]; // by ply, from opening_length on
    int adjudicated_moves;   // the last ones, which our solver played for both sides
    Fault fault;             // by which the player to move has lost an unfinished game
    GameNotes notes;
} GameRecord;

void record_encode(const GameRecord *record, Buffer *out);

// Fails unless the bytes are one legal game, played to its end or to a fault.
bool record_decode(const void *data, size_t size, GameRecord *record, Error *error);

Reader record_without_notes(Reader record); // accepts any bytes

// The moves that the players chose are those from the opening's length up to this ply.
int record_chosen_end(const GameRecord *record);

// Whether the job could have given this record. `opening` is NULL for episodes.
bool record_fits(const GameRecord *record, const Job *job, const Game *opening, Error *error);

int record_margin(const GameRecord *record, Colour colour); // a fault loses by the whole board

// In a match: the colour of players[0], and the final margin from that side.
Colour record_first_colour(const GameRecord *record);
int record_first_margin(const GameRecord *record);
