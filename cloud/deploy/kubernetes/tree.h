// Reads and writes nested JSON by a path of keys, such as "spec.template.metadata". Paths are the
// program's own constants: a user's key, which may hold dots, goes through tree_put().
#pragma once

#include <cJSON.h>
#include <stdbool.h>

// What is missing reads as NULL, "" or 0.
cJSON *tree_get(const cJSON *root, const char *path);
const char *tree_text(const cJSON *root, const char *path);
int tree_int(const cJSON *root, const char *path);
bool tree_is(const cJSON *root, const char *path, const char *text);

// The first item of the array at `path` in which `key`, also a path, is `text`; or NULL.
cJSON *tree_find(const cJSON *root, const char *path, const char *key, const char *text);

// These take over `item`, replace any older value and make the objects on the way.
void tree_put(cJSON *object, const char *key, cJSON *item);
void tree_set(cJSON *root, const char *path, cJSON *item);
void tree_set_text(cJSON *root, const char *path, const char *text);
void tree_set_int(cJSON *root, const char *path, int number);
void tree_set_bool(cJSON *root, const char *path, bool value);

// The object at `path`, made if need be.
cJSON *tree_object(cJSON *root, const char *path);

// Adds an empty object to the array at `path`, which is made if need be.
cJSON *tree_append(cJSON *root, const char *path);
