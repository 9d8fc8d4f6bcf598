// Tables with a header and a game a row. Commas, semicolons, tabs or bars part the cells.
#pragma once

#include "engine/formats/input_file.h"

ReadStatus csv_read(InputFile *input, TaggedGame *game, Error *error);

bool csv_is_header(const char *line);
