// Splits a command into words as a shell would, but expands nothing: $, *, ~, ; and | are text.
#pragma once

#include <stddef.h>

#include "base/bytes.h"

typedef struct {
    char **items; // ends with NULL, like argv
    size_t count;
} Words;

// 'Single quotes' keep everything. In "double quotes" a backslash escapes " and \, and outside
// quotes any character. An open quote and a command without words are refused.
bool words_split(const char *command, Words *words, Error *error);
void words_free(Words *words);

// Appends the word at `at`, which ends at any of `stops` outside quotes. Returns its end, or NULL
// if a quote stays open.
const char *words_read_one(const char *at, const char *stops, Buffer *word);

// Appends the text in quotes, so that a shell or words_split() takes it as it is.
void words_quote(Buffer *command, const char *text);
