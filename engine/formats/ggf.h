// GGF, the format of game servers and of the NBoard protocol: "(;KEY[value]...;)".
#pragma once

#include "engine/formats/input_file.h"

ReadStatus ggf_read(InputFile *input, TaggedGame *game, Error *error);

// One game; text around it is ignored. Passes may be written or left out, and without BO the start
// is the standard one. The recorded result is read but not checked.
bool ggf_parse(const char *text, TaggedGame *game, Error *error);

// Appends one game without a line ending, with passes as PA. If the last move forces a pass, that
// is written too, so the text ends with game->game.now.mover to move.
void ggf_format(const TaggedGame *game, Buffer *text);
