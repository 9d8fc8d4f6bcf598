// Results as JSON.
#pragma once

#include <stdio.h>

#include "base/json.h"

// Each writes one line, and deletes `result`.
void json_write(FILE *out, cJSON *result);
void json_print(cJSON *result); // to stdout
