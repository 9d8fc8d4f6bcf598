#include "cloud/deploy/kubernetes/tree.h"

#include <stdio.h>
#include <string.h>

enum { MAX_KEY = 64 };

// Returns the rest of the path, or NULL after its last key.
static const char *next_key(const char *path, char key[MAX_KEY]) {
    size_t length = strcspn(path, ".");
    snprintf(key, MAX_KEY, "%.*s", (int)length, path);
    return path[length] ? path + length + 1 : NULL;
}

cJSON *tree_get(const cJSON *root, const char *path) {
    char key[MAX_KEY];
    while ((path = next_key(path, key)))
        root = cJSON_GetObjectItemCaseSensitive(root, key);
    return cJSON_GetObjectItemCaseSensitive(root, key);
}

const char *tree_text(const cJSON *root, const char *path) {
    const char *text = cJSON_GetStringValue(tree_get(root, path));
    return text ? text : "";
}

int tree_int(const cJSON *root, const char *path) {
    const cJSON *number = tree_get(root, path);
    return number ? number->valueint : 0;
}

bool tree_is(const cJSON *root, const char *path, const char *text) {
    return strcmp(tree_text(root, path), text) == 0;
}

cJSON *tree_find(const cJSON *root, const char *path, const char *key, const char *text) {
    const cJSON *array = tree_get(root, path);
    for (cJSON *item = array ? array->child : NULL; item; item = item->next)
        if (tree_is(item, key, text))
            return item;
    return NULL;
}

void tree_put(cJSON *object, const char *key, cJSON *item) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, item);
}

void tree_set(cJSON *root, const char *path, cJSON *item) {
    char key[MAX_KEY];
    while ((path = next_key(path, key))) {
        cJSON *child = cJSON_GetObjectItemCaseSensitive(root, key);
        root = child ? child : cJSON_AddObjectToObject(root, key);
    }
    tree_put(root, key, item);
}

void tree_set_text(cJSON *root, const char *path, const char *text) {
    tree_set(root, path, cJSON_CreateString(text));
}

void tree_set_int(cJSON *root, const char *path, int number) {
    tree_set(root, path, cJSON_CreateNumber(number));
}

void tree_set_bool(cJSON *root, const char *path, bool value) {
    tree_set(root, path, cJSON_CreateBool(value));
}

cJSON *tree_object(cJSON *root, const char *path) {
    if (!tree_get(root, path))
        tree_set(root, path, cJSON_CreateObject());
    return tree_get(root, path);
}

cJSON *tree_append(cJSON *root, const char *path) {
    if (!tree_get(root, path))
        tree_set(root, path, cJSON_CreateArray());
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(tree_get(root, path), item);
    return item;
}
