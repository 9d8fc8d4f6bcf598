// What the commands that read games or positions share.
#pragma once

#include "cli/args/command.h"
#include "engine/formats/game_file.h"

// The row of --skip-bad, for a bool at this offset.
#define SKIP_BAD_OPTION(offset)                                                                    \
    {                                                                                              \
        "skip-bad", OPTION_FLAG, offset,                                                           \
            .help = "Skip and count the bad games or positions of a file"                          \
    }

// Starts as {0}.
typedef struct {
    Console *console;
    size_t count;
} SkipLog;

// Options that read transcripts at --size and log the first few skipped games. `skips` must last
// as long as the reader.
ReadOptions game_input_options(const Call *call, bool skip_bad, SkipLog *skips);

// Logs the count, unless it is 0.
void game_input_report(const SkipLog *skips);
