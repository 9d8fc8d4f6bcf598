// Lines of words above the first record of a file.
#pragma once

#include "engine/formats/input_file.h"

// Drops input->rest and says so, if it can be no record of any format and a title may still come.
bool title_skip(InputFile *input);
