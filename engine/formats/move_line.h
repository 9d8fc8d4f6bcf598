// One line of a transcript, with what people write beside the moves.
#pragma once

#include "engine/formats/tagged_game.h"

// In plain characters and without its comment: a head, the moves, and a tail.
typedef struct {
    char *text;
    const char *first;       // move; NULL if there is none
    const char *begin, *end; // of the moves, with their numbers
    long number;             // before the first move, or 0
    bool spaced;             // the last move is a word of its own
} MoveLine;

// The line points into `plain`.
MoveLine move_line_split(const char *text, Buffer *plain);

bool move_line_has_head(const MoveLine *line);
bool move_line_has_name(const MoveLine *line); // a head with letters, before moves
bool move_line_has_tail(const MoveLine *line);

// Takes a start or a position from the head. `head` is scratch.
bool move_line_parse_head(const MoveLine *line, TaggedGame *game, Buffer *head, Error *error);

// Takes a score from the tail, once the moves are played. It cuts up the line's text.
bool move_line_parse_tail(const MoveLine *line, TaggedGame *game, Error *error);

// Appends a space and the moves.
void move_line_put(Buffer *moves, const MoveLine *line);

// Plays `moves` from the game's start. There must be at least one.
bool moves_replay(const char *moves, Game *game, Error *error);

// Whether `text` is a move's number alone, such as "12.".
bool text_is_move_number(const char *text);

// Takes a line of OBF.
bool text_parse_position(const char *text, TaggedGame *game, Error *error);

// Where the comment of a line starts, or its length. The marks in "Game #1 f5d6", "Game # 1: f5d6"
// and "Tiger 52% f5d6" start none.
size_t text_comment_start(const char *line);

// Whether it has three letters in a row, or as many bytes of another script.
bool text_has_word(const char *text, size_t length);

// Whether a line, or its comment, is a legal game on a board of this size.
bool text_is_game(const char *text, int size);
bool text_comment_is_game(const char *text, int size);
