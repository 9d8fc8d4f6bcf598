// JSON Lines: one object a game. See docs/files.md for the keys.
#pragma once

#include "engine/formats/tagged_game.h"

// Appends one game without a line ending.
void jsonl_format(const TaggedGame *game, Buffer *text);
