// OBF files: one position a line, as "SQUARES SIDE; MOVE:SCORE; ...". See docs/files.md.
#pragma once

#include "base/text_file.h"
#include "engine/game.h"

enum { EDAX_NO_SCORE = -127 }; // what Edax writes in place of a score, in any format

typedef struct {
    int move;  // legal; PASS if the mover has no move
    int score; // for the mover
} ScoredMove;

typedef struct {
    Position position; // as written, so the mover may have to pass
    int count;
    ScoredMove moves[MAX_MOVES]; // in the order of the line
} ObfRecord;

// One line without its comment. 16 and 36 squares are boards of 4x4 and 6x6.
bool obf_parse(const char *text, ObfRecord *record, Error *error);

// A generous test, to tell a mistyped position from a title.
bool obf_resembles(const char *line);
