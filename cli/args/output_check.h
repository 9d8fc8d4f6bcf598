// The one check of every file that a command is told to write.
#pragma once

#include "cli/args/command.h"

// Refuses a path, however it is spelled, that leads to a file which the call reads, to one that a
// run or a store keeps, or to a read-only file. The file of the option `spared`, which may be NULL,
// does not count as read.
bool output_check(const Call *call, const char *path, const char *spared, Error *error);

// For the file that a command with --out is about to write. If the user named it,
// output_check_call() has seen it already; a name that the command chose is checked here.
bool output_check_default(const Call *call, const char *path, Error *error);

// Checks what the command line names for writing: --out FILE, and the argument of a command that
// writes its last one.
bool output_check_call(const Call *call, Error *error);

// Refuses to put a page in the place of a file that is none.
bool output_check_page(const Call *call, const char *path, Error *error);
