// An outside engine in a child process.
#pragma once

#include <stdatomic.h>

#include "engine/game.h"
#include "farm/engines/fault.h"
#include "farm/player.h"

typedef struct ExternalEngine ExternalEngine;

// Waits give up with ERROR_INTERRUPTED once *stop is set. `stop` may be NULL.
ExternalEngine *external_start(const Player *player, int size, const atomic_bool *stop,
                               Error *error);

// The same, and *progress grows for as long as the engine is waited for. After a failure, *fault is
// as external_fault() gives it.
ExternalEngine *external_start_with_progress(const Player *player, int size,
                                             const atomic_bool *stop, _Atomic uint64_t *progress,
                                             Fault *fault, Error *error);

// Ends the engine and any children it has. Accepts NULL.
void external_close(ExternalEngine *engine);

// Call before the first move of each game.
void external_new_game(ExternalEngine *engine);

// Between games: the same player with other times.
void external_set_clocks(ExternalEngine *engine, const Player *player);

// Tells the engine the moves that it has not seen, and asks for its own, which is checked to be
// legal. An error gives the position, says whether it crashed, hung, overran its clock or
// misplayed, and quotes its last output.
bool external_move(ExternalEngine *engine, const Game *game, int *square, Error *error);

typedef struct {
    float seconds; // from the request for the move to the answer, or to a fault
    float value;   // in discs, for the mover; NaN if the engine gave none
} MoveReport;

MoveReport external_last_move(const ExternalEngine *engine);

// Why the last move failed; FAULT_NONE if the engine was not to blame. It must then be closed.
const Fault *external_fault(const ExternalEngine *engine);

// Appends the moves, after any set-up position, as a file of games would hold them.
void game_quote(const Game *game, Buffer *text);
