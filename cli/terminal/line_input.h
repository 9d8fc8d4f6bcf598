// Lines from standard input, read so that Ctrl-C ends the wait. On a terminal, libedit lets the
// user edit them and recall earlier ones.
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "base/file.h"

typedef struct {
    char text[PATH_MAX]; // trimmed, and with control characters as spaces
    bool too_long;       // `text` is then only the beginning
    bool ended;          // there was no line, only the end of the input
} TypedLine;

typedef struct LineInput LineInput;

// Prompts go to `screen`.
LineInput *line_input_open(FILE *screen, const atomic_bool *stop);
void line_input_close(LineInput *input);

// Leaves the screen at the start of a line. Fails with ERROR_INTERRUPTED once *stop is set.
bool line_input_read(LineInput *input, const char *prompt, TypedLine *line, Error *error);

// A file name as a shell would read it: without quotes around it, and with ~/ as the home folder.
Path typed_path(const char *typed);
