// JSON on top of cJSON: building results, and reading and editing documents by path.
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

// A file of ours that holds one object. Reading gives NULL if it is missing or damaged.
cJSON *json_read_file(const char *path);
bool json_write_file(const char *path, const cJSON *object, Error *error);

// NULL unless the whole text is one JSON object.
cJSON *json_parse_object(const Buffer *text);
cJSON *json_parse_text(const char *text);

// These two take one key, which may hold dots. The second takes over `item` and replaces any other.
cJSON *json_member(const cJSON *object, const char *key);
void json_put(cJSON *object, const char *key, cJSON *item);

// A path, such as "spec.template.metadata", is a constant of the program. `root` may be NULL, and
// what is missing or of another type reads as NULL, "" or 0.
cJSON *json_get(const cJSON *root, const char *path);
cJSON *json_first(const cJSON *root, const char *path); // of an array; go on by ->next
const char *json_text(const cJSON *root, const char *path);
int json_int(const cJSON *root, const char *path);
double json_real(const cJSON *root, const char *path); // but NaN in place of 0
bool json_is(const cJSON *root, const char *path, const char *text);

// The first item of the array at `path` in which `key`, also a path, is `text`; or NULL.
cJSON *json_find(const cJSON *root, const char *path, const char *key, const char *text);

bool json_lists(const cJSON *root, const char *path, const char *text); // in an array of texts

// Like json_put(), and they make the objects on the way.
void json_set(cJSON *root, const char *path, cJSON *item);
void json_set_text(cJSON *root, const char *path, const char *text);
void json_set_format(cJSON *root, const char *path, const char *format, ...) PRINTF_LIKE(3, 4);
void json_set_int(cJSON *root, const char *path, int number);
void json_set_bool(cJSON *root, const char *path, bool value);

// The object at `path`, made if need be.
cJSON *json_object(cJSON *root, const char *path);

// Adds an empty object to the array at `path`, which is made if need be, and returns that object.
cJSON *json_append(cJSON *root, const char *path);
