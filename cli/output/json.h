// Results as JSON.
#pragma once

#include <stdio.h>

#include "base/json.h"

// Each writes one line, and deletes `result`.
void json_write(FILE *out, cJSON *result);
void json_print(cJSON *result); // to stdout

// The same without the end of the line, for a result that is too large to hold.
void json_write_part(FILE *out, cJSON *item);
