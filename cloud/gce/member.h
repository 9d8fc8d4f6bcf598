// Members of JSON objects from outside. Every function accepts NULL for the object.
#pragma once

#include <cJSON.h>

#include "base/bytes.h"

// NULL unless the whole text is one JSON object.
cJSON *object_parse(const Buffer *text);

const cJSON *member_of(const cJSON *object, const char *key);
const char *member_text(const cJSON *object, const char *key);   // "" unless it is a string
const cJSON *member_first(const cJSON *object, const char *key); // of an array; go on by ->next

// Adds a string member, formatted.
void member_printf(cJSON *object, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

// Appends an empty object to the array under `key`, which is made if need be, and returns it.
cJSON *member_append(cJSON *object, const char *key);
