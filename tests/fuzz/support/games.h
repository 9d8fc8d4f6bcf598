// What the targets of the game formats share.
#pragma once

#include "engine/formats/game_file.h"
#include "tests/fuzz/support/fuzz.h"

// Bits of an input's first byte. The two lowest choose the board of games that do not state theirs.
enum { ON_8 = 0, ON_6 = 1, ON_4 = 2, SKIP_BAD = 4, DETECT = 8 };

// Takes that byte. With DETECT, the format is left to the content.
ReadOptions take_read_options(Reader *input, Format format);

// Reads the input as a file of games. Each must be legal, and the first must come back the same
// from every format that holds it.
void games_parse(Reader input, Format format);

// Seeds as the format's writer makes them: whole games on each board, with tags, and a custom
// start.
void games_seed(Format format);

// Random moves to the end, or to `length` moves.
Game random_game(int size, int length);

void require_legal(const Game *game);
