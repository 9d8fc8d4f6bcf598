// Squares and transcripts as text. a1 is the top left of a board of any size.
#pragma once

#include "engine/game.h"

typedef struct {
    char text[5];
} SquareText;

SquareText square_text(int square, int size); // "f5", or "pass"

// The character at `text` as ASCII, if it is a full-width form, a dash or a space of any width, and
// otherwise its first byte. *length gets the bytes that this stands for.
char notation_character(const char *text, size_t *length);

// Appends up to `size` bytes of text with every character read that way.
void notation_put_plain(Buffer *plain, const char *text, size_t size);

const char *skip_spaces(const char *text); // of any width

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"

// What people put between moves.
#define MOVE_SEPARATORS " \t\r\n\v\f,;:.()[]|\"'+-"

// A whole word in either case: a square, PASS for pa, ps, pass or --, and otherwise -1.
int square_parse(const char *text, int size);

// Appends "f5d6c3...", with passes left out.
void transcript_format(const Game *game, Buffer *text);

// Plays a transcript as people type it: either case, with or without spaces, commas, move numbers
// and passes. If it starts with +, as in "+f5-d6", the signs stand for Black and White. The error
// names the move and its number.
bool transcript_parse(const char *text, int size, Game *game, Error *error);

// The same, onwards from where `game` stands.
bool transcript_play(const char *text, Game *game, Error *error);

// Plays a move that a file gives to `colour`. A pass is taken only where it is forced.
bool move_play_for(Game *game, Colour colour, int square, Error *error);

// These say why `square`, or what `text` starts with, cannot be the next move, and return false.
bool square_refuse(const Game *game, const char *text, Error *error);
bool move_refuse(const Game *game, int square, Error *error);
