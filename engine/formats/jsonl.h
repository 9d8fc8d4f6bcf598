// JSON Lines: one object a game. See docs/files.md for the keys.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus jsonl_read(InputFile *input, TaggedGame *game, Error *error);

// Appends one game without a line ending.
void jsonl_format(const TaggedGame *game, Buffer *text);
