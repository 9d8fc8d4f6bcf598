// Requests to an outside engine and the lines it answers, in any protocol. Every error from here
// names the engine and quotes its last output.
#pragma once

#include "base/process/process.h"
#include "farm/player.h"

typedef struct {
    Process *process;
    Player player;
    double patience; // seconds for the whole answer to one request
    Wait wait;
    Buffer request, line, output_tail;
    unsigned requests; // sent so far
    bool on_clock;     // the present request is for a move, and the player has a time for it
    bool failed;
} EngineIo;

// The patience is the player's timeout, or else $FLIPFARM_ENGINE_TIMEOUT, or else a minute. The
// deadline of `wait` is ignored. Close it even after a failure.
bool engine_io_open(EngineIo *io, const Player *player, Wait wait, Error *error);
void engine_io_close(EngineIo *io);

// Sends one line and starts the clock.
bool engine_io_send(EngineIo *io, const char *request, Error *error);

// The same, but a player with a time for each move has that and its grace to answer.
bool engine_io_request_move(EngineIo *io, const char *request, Error *error);

// The next line without blanks around it, valid until the next call; NULL on failure.
const char *engine_io_receive(EngineIo *io, Error *error);

// Fails with ERROR_SYSTEM: "the engine 'COMMAND' ", then the text, then its last output.
bool engine_io_fail(EngineIo *io, Error *error, const char *format, ...) PRINTF_LIKE(3, 4);
