// Lines from standard input, read so that Ctrl-C ends the wait.
#pragma once

#include <stdatomic.h>

#include "base/file.h"

typedef struct {
    char text[PATH_MAX]; // trimmed, and with control characters as spaces
    bool too_long;       // `text` is then only the beginning
    bool ended;          // there was no line, only the end of the input
} TypedLine;

// Fails with ERROR_INTERRUPTED once *stop is set.
bool typed_line_read(TypedLine *line, const atomic_bool *stop, Error *error);

// A file name as a shell would read it: without quotes around it, and with ~/ as the home folder.
Path typed_path(const char *typed);
