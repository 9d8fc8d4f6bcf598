// A game as a person sees it in a terminal.
#pragma once

#include <stdio.h>

#include "engine/game.h"

const char *colour_name(Colour colour); // "Black" or "White"

// True for a terminal, unless NO_COLOR is set or TERM is dumb.
bool stream_takes_colour(FILE *stream);

// The board with its coordinates, legal moves and last move, and beside it the players' names and
// disc counts. `names` is indexed by Colour.
void board_print(FILE *stream, const Game *game, const char *const names[2], bool coloured);
