// Squares and transcripts as text. a1 is the top left of a board of any size.
#pragma once

#include "engine/game.h"

typedef struct {
    char text[5];
} SquareText;

SquareText square_text(int square, int size); // "f5", or "pass"

// A whole word in either case: a square, PASS for pa, ps, pass or --, and otherwise -1.
int square_parse(const char *text, int size);

// Appends "f5d6c3...", with passes left out.
void transcript_format(const Game *game, Buffer *text);

// Plays a transcript as people type it: either case, with or without spaces, commas, move numbers
// and passes. The error names the move and its number.
bool transcript_parse(const char *text, int size, Game *game, Error *error);

// The same, onwards from where `game` stands.
bool transcript_play(const char *text, Game *game, Error *error);

// These say why `square`, or what `text` starts with, cannot be the next move, and return false.
bool square_refuse(const Game *game, const char *text, Error *error);
bool move_refuse(const Game *game, int square, Error *error);
