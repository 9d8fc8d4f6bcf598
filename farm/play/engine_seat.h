// An outside engine through a job's games on one thread. It is started again after a fault.
#pragma once

#include "farm/engines/external.h"
#include "farm/play/live_game.h"

// Starts with its first three fields set.
typedef struct {
    const Player *player;
    const atomic_bool *stop;    // may be NULL
    _Atomic uint64_t *progress; // may be NULL
    ExternalEngine *engine;
    Fault fault;    // with which it has failed to start
    Error failure;  // the same, for the user
    bool has_held;  // through a whole game
    bool has_moved; // in this one
    int faults;     // in as many games in a row
} EngineSeat;

bool engine_seat_begin_game(EngineSeat *seat, const Job *job, Error *error);

// Plays its move, or records its fault if the job's conduct allows. Sets *seconds to its time.
bool engine_seat_move(EngineSeat *seat, LiveGame *live, double *seconds, Error *error);

void engine_seat_end_game(EngineSeat *seat, const GameRecord *record);
void engine_seat_close(EngineSeat *seat);
