// WTHOR game files: a header of 16 bytes, then 68 a game.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus wthor_read(InputFile *input, TaggedGame *game, Error *error);

// What the header says of all the games. Starts as {0}.
typedef struct {
    uint32_t games;
    int year;           // 0 unless all the games share one
    int theory_empties; // the first game's; 0 if it has no theoretical score
} WthorSummary;

bool wthor_holds(const TaggedGame *game, Error *error);
void wthor_format(const TaggedGame *game, WthorSummary *summary, Buffer *out);
void wthor_format_header(const WthorSummary *summary, Buffer *out);
