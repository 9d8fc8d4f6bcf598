// The GUI's side of NBoard 2, with the contract of gtp_client.h. Lines that it does not wait for
// are chatter.
#pragma once

#include "engine/game.h"
#include "farm/engines/engine_io.h"

// The protocol cannot ask whether an engine plays on other boards.
enum { NBOARD_SIZE = 8 };

bool nboard_client_greet(EngineIo *io, int size, Error *error);

// Sends the whole game each time, which also sets the clock, so `seen` does not matter.
bool nboard_client_move(EngineIo *io, const MoveRequest *move, MoveReply *answer, Error *error);

void nboard_client_quit(EngineIo *io);
