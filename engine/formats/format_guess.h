// Telling the format of a file from what is in it.
#pragma once

#include "engine/formats/game_file.h"
#include "engine/formats/source.h"

// Only before anything is read. FORMAT_AUTO if the first lines show none.
Format format_of_content(Source *source);

// Fails, saying how to unpack it, if the file is compressed.
bool source_check_unpacked(const Source *source, Error *error);
