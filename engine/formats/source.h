// What the readers of the formats share. Only this folder includes it.
#pragma once

#include <string.h>

#include "engine/formats/tagged_game.h"

enum { MAX_TITLE_LINES = 5 }; // that may come before the first record

#define SPACES " \t\r\n\v\f"

typedef enum {
    READ_GAME,
    READ_END,
    READ_BAD,    // this game is wrong, and the next can be read; the error has no place yet
    READ_FAILED, // nothing more can be read; the error is complete
} ReadStatus;

typedef struct {
    TextFile *file;
    const char *path;
    int size;         // of games that do not state theirs
    size_t games;     // met so far, good or bad
    size_t line;      // where the latest game, or its fault, is
    int titles;       // skipped so far
    const char *rest; // of the latest line, if it is not used up
    Buffer text;      // for the format's own use
    struct {
        bool read;
        uint32_t games;
        int year, theory_empties;
    } header; // of WTHOR
} Source;

static inline const char *skip_spaces(const char *text) {
    return text + strspn(text, SPACES);
}

// Whether nothing but spaces, empty cells, a comment or a Markdown fence is left.
bool text_is_idle(const char *text);

// Makes `rest` the next text that is not idle, or NULL at the end of the file.
bool source_advance(Source *source, Error *error);

// Drops `rest` as a title, if one may still come.
bool source_skip_title(Source *source);

// Each starts from a `game` that is empty, on the board of source->size.
ReadStatus txt_read(Source *source, TaggedGame *game, Error *error);
ReadStatus obf_read(Source *source, TaggedGame *game, Error *error);
ReadStatus ggf_read(Source *source, TaggedGame *game, Error *error);
ReadStatus pgn_read(Source *source, TaggedGame *game, Error *error);
ReadStatus jsonl_read(Source *source, TaggedGame *game, Error *error);
ReadStatus wthor_read(Source *source, TaggedGame *game, Error *error);
