// A file of games while it is read: its lines, and what the readers of the formats keep between
// games. Each reader starts from a `game` that is empty, on the board of `size`.
#pragma once

#include <string.h>

#include "base/log.h"
#include "engine/formats/notation.h"
#include "engine/formats/tagged_game.h"

typedef enum {
    READ_GAME,
    READ_END,
    READ_BAD,    // this game is wrong, and the next can be read; the error has no place yet
    READ_FAILED, // nothing more can be read; the error is complete
} ReadStatus;

typedef struct {
    char separator; // 0 until the header is read
    int count;
    int of_role[32]; // for each thing that a row may hold, its column from 1, or 0
} Columns;

typedef struct {
    TextFile *file;
    const char *path;
    Log log;           // for lines that are skipped
    int size;          // of games that do not state theirs
    size_t games;      // met so far, good or bad
    size_t lines;      // read so far
    size_t line;       // where the latest game, or its fault, is
    int titles;        // skipped so far
    const char *rest;  // of the latest line, if it is not used up
    Buffer latest;     // that whole line
    Buffer ahead;      // lines that were only looked at, each with its final zero
    size_t ahead_used; // bytes of them that are read since
    Error failure;     // what came after them, if anything did
    Buffer text, word; // for the format's own use
    bool in_array;     // of JSON
    Columns columns;   // of CSV
    struct {
        bool read, names_missed;
        uint32_t games;
        int year, theory_empties;
        Buffer players, events;
    } header; // of WTHOR
} InputFile;

void input_close(InputFile *input);

// Makes `rest` the next line, whatever it holds, or NULL at the end of the file.
bool input_next_line(InputFile *input, Error *error);

// Makes `rest` the next text that is not idle, or NULL at the end of the file.
bool input_advance(InputFile *input, Error *error);

// Looks at the coming lines in turn, from an *offset of 0, without using them up. Each lasts until
// the next call. NULL at the end, at a fault, and after about MAX_GAME_BYTES.
const char *input_peek(InputFile *input, size_t *offset);

// For a game past its limit. Returns READ_FAILED.
ReadStatus input_refuse_length(const InputFile *input, int limit, const char *advice, Error *error);

// Whether nothing but spaces, empty cells, a comment or a Markdown fence is left.
bool text_is_idle(const char *text);
