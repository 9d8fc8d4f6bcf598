// SGF: "(;KEY[value]...;B[f5];W[d6]...)". Only the main line is read.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus sgf_read(InputFile *input, TaggedGame *game, Error *error);
