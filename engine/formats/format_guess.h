// Telling the format of a file from what is in it.
#pragma once

#include "engine/formats/game_file.h"
#include "engine/formats/input_file.h"

// Only before anything is read. FORMAT_AUTO if the first lines show none.
Format format_of_content(InputFile *input);

// Fails, saying how to unpack it, if the file is compressed.
bool input_check_unpacked(const InputFile *input, Error *error);
