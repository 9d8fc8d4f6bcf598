// cJSON stops at its limit on nesting as it does at any mistake. This tells the two apart.
#pragma once

#include "base/error.h"

// Fails, naming the limit, if that is why parsing `text` stopped at `end`.
bool json_check_depth(const char *text, const char *end, Error *error);
