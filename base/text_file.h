// The one reader of users' text files: a line at a time, so pipes and files of any size work.
//
// Lines end in LF, CRLF, CR or the end of the file. A byte-order mark is skipped.
#pragma once

#include <stddef.h>

#include "base/bytes.h"
#include "base/utf8.h"

enum { MAX_LINE_BYTES = 1 << 20 };

typedef struct TextFile TextFile;

// `encoding` is a name that iconv knows, as given with --encoding, or NULL for UTF-8.
TextFile *text_file_open(const char *path, const char *encoding, Error *error);
void text_file_close(TextFile *file); // accepts NULL

// Sets *line to the next line in UTF-8, without its ending, or to NULL after the last. The caller
// may change the text, which lasts until the next call. Binary data, long lines and bytes that
// are not in the encoding are errors.
bool text_file_next(TextFile *file, char **line, Error *error);

// For telling formats apart: the first few thousand bytes as they are. Only before anything is
// read.
Reader text_file_peek(const TextFile *file);

// For a file that turns out to be binary: up to `size` bytes as they are; *got is less at its end.
bool text_file_read(TextFile *file, uint8_t *data, size_t size, size_t *got, Error *error);

// Of the latest line, from 1.
size_t text_file_line_number(const TextFile *file);

// Puts "PATH:LINE: " before the message and returns false.
bool text_file_blame(const TextFile *file, Error *error);
