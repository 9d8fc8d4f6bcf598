// Files with a record a line: transcripts, with what people write beside them, and OBF positions.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus txt_read(InputFile *input, TaggedGame *game, Error *error);
ReadStatus obf_read(InputFile *input, TaggedGame *game, Error *error);

bool txt_is_position(const char *line);

// Appends the transcript, and after a fault the score and the ending, as in "f5d6 0-64 # crashed".
// Without moves all of that is a comment.
void txt_format(const TaggedGame *game, Buffer *text);
