// A private temporary folder. One that a killed process has left is removed when the next is made.
#pragma once

#include "base/file.h"

typedef struct {
    Path path; // absolute
    int lock;
} ScratchFolder;

// In `parent`, or if that is NULL in $TMPDIR or /tmp. NULL on failure.
ScratchFolder *scratch_folder_make(const char *parent, Error *error);
void scratch_folder_remove(ScratchFolder *folder); // with all that it holds; accepts NULL
