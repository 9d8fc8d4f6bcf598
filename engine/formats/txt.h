// Files with a record a line: transcripts, with what people write beside them, and OBF positions.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus txt_read(InputFile *input, TaggedGame *game, Error *error);
ReadStatus obf_read(InputFile *input, TaggedGame *game, Error *error);

bool txt_is_position(const char *line);
