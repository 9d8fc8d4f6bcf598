// PGN as Othello archives use it: tag pairs, then numbered pairs of moves with passes left out.
#pragma once

#include "engine/formats/tagged_game.h"

// Appends the lines of one game, with a line ending after the last.
void pgn_format(const TaggedGame *game, Buffer *text);
