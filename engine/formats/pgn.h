// PGN as Othello archives use it: tag pairs, then numbered pairs of moves with passes left out.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus pgn_read(InputFile *input, TaggedGame *game, Error *error);

// Appends the lines of one game, with a line ending after the last.
void pgn_format(const TaggedGame *game, Buffer *text);
