// --config FILE: a JSON object whose keys are the names of options.
#pragma once

#include "base/json.h"
#include "cli/args/command.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

// Owns the texts that the call's options point at. Starts as {0}.
typedef struct {
    cJSON *json;
} Config;

// Sets the options that no flag has set. Use config_free() whatever the result.
bool config_read(Config *config, const char *path, Call *call, Error *error);
void config_free(Config *config);
