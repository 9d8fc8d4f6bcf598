// Writing JSON. Build it with cJSON, but add numbers and texts through these functions.
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/hash.h"

// Each adds a member to an object, or with a NULL key an item to an array.
void json_add(cJSON *parent, const char *key, cJSON *item);
void json_add_count(cJSON *parent, const char *key, uint64_t count); // every digit is exact
void json_add_real(cJSON *parent, const char *key, double number);   // null unless finite
void json_add_hash(cJSON *parent, const char *key, Hash hash);

// Bytes that are not UTF-8, as in some file names, become U+FFFD. NULL gives null.
void json_add_text(cJSON *parent, const char *key, const char *text);

// Appends `item` as one line, and deletes it.
void json_put_line(cJSON *item, Buffer *out);
