// Results as JSON.
#pragma once

#include "base/json.h"

// Prints one line to stdout, and deletes `result`.
void json_print(cJSON *result);
