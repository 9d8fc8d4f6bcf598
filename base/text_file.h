// The one reader of users' text files: a line at a time, so pipes and files of any size work.
//
// Reads UTF-8 and UTF-16 (either byte order), with or without a byte-order mark. A line that is not
// valid UTF-8 is taken as Latin-1 (Windows-1252). Lines end in LF, CRLF, CR or the end of the file.
// Non-breaking and other wide spaces become plain ones, and zero-width ones are dropped.
#pragma once

#include <stddef.h>

#include "base/bytes.h"

enum { MAX_LINE_BYTES = 1 << 20 };

enum { MAX_TITLE_LINES = 5 }; // that may come before the first record

typedef struct TextFile TextFile;

TextFile *text_file_open(const char *path, Error *error);
void text_file_close(TextFile *file); // accepts NULL

// Sets *line to the next line in UTF-8, without its ending, or to NULL after the last. The caller
// may change the text, which lasts until the next call. Binary data and long lines are errors.
bool text_file_next(TextFile *file, char **line, Error *error);

// For files with one record a line. Like text_file_next(), but cuts off comments (from # or %),
// trims spaces and skips empty lines. Before the first record it also skips a few title lines:
// those with a word in them that `resembles_record` turns down. That test should be generous, so
// that a mistyped record reaches the caller's parser.
bool text_file_next_record(TextFile *file, bool (*resembles_record)(const char *line), char **line,
                           Error *error);

// For telling formats apart: the first few thousand bytes. Only before anything is read.
Reader text_file_peek(const TextFile *file);

// For a file that turns out to be binary: up to `size` bytes as they are; *got is less at its end.
bool text_file_read(TextFile *file, uint8_t *data, size_t size, size_t *got, Error *error);

// Of the latest line, from 1.
size_t text_file_line_number(const TextFile *file);

// Puts "PATH:LINE: " before the message and returns false.
bool text_file_blame(const TextFile *file, Error *error);

// The length of `text`, cut to at most so many bytes and never within a character.
size_t text_cut(const char *text, size_t most);

// The bytes of the first word of `text` that are worth quoting in a message, for "%.*s".
int text_quote_length(const char *text);

// The length of the UTF-8 character that starts here, or 0 if there is none.
size_t text_character_length(const char *character);
