// Requests to an outside engine and the lines it answers, in any protocol. Every error from here
// names the engine and quotes its last output.
#pragma once

#include "base/process/process.h"
#include "engine/game.h"
#include "farm/engines/fault.h"
#include "farm/player.h"

typedef struct {
    Process *process;
    Player player;
    double patience; // seconds for the whole answer to one request
    Wait wait;
    Buffer request, line, output_tail;
    unsigned requests; // sent so far
    double sent;       // the last one, on clock_seconds()
    bool on_clock;     // it is for a move, and the player has a time for it
    bool failed;
    Fault fault; // once it has failed by a fault of its own

    // What a GTP engine has shown of itself.
    bool is_edax, knows_fischer, needs_whole_seconds;
} EngineIo;

typedef struct {
    const Game *game;
    int seen;    // the moves that are on the engine's board, or -1 if it must be cleared
    double left; // on the mover's clock, for the game or the move; below 0 within its grace
} MoveRequest;

typedef struct {
    int square;  // may be PASS or illegal
    float value; // in discs, for the mover; NaN if it gave none
} MoveReply;

// The patience is the player's timeout, or else $FLIPFARM_ENGINE_TIMEOUT, or else a minute. The
// deadline of `wait` is ignored. Close it even after a failure.
bool engine_io_open(EngineIo *io, const Player *player, Wait wait, Error *error);
void engine_io_close(EngineIo *io);

// Sends one line and starts the clock.
bool engine_io_send(EngineIo *io, const char *request, Error *error);

// The same, but a player with a clock has the time that is left and its grace to answer.
bool engine_io_request_move(EngineIo *io, const char *request, double left, Error *error);

// Sends each command of the player's init= through `order`.
bool engine_io_initialise(EngineIo *io, bool (*order)(EngineIo *, const char *, Error *),
                          Error *error);

// The next line without blanks around it, valid until the next call; NULL on failure.
const char *engine_io_receive(EngineIo *io, Error *error);

// Fails with ERROR_SYSTEM: "the engine 'COMMAND' ", then the text, then its last output.
bool engine_io_fail(EngineIo *io, FaultKind kind, Error *error, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool engine_io_fail_late(EngineIo *io, Error *error);
