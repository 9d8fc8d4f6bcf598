// The controller's side of GTP 2. It sends no ids and no passes, which some engines refuse.
#pragma once

#include "engine/game.h"
#include "farm/engines/engine_io.h"

bool gtp_client_greet(EngineIo *io, int size, Error *error);

// Asks for the mover's move, which the engine then has on its board.
bool gtp_client_move(EngineIo *io, const MoveRequest *move, MoveReply *answer, Error *error);

// Does not wait for an answer.
void gtp_client_quit(EngineIo *io);
