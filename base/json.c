#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"

enum { MAX_KEY_BYTES = 64 }; // within a path

void json_add(cJSON *parent, const char *key, cJSON *item) {
    if (!(key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item)))
        memory_exhausted();
}

void json_add_count(cJSON *parent, const char *key, uint64_t count) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    json_add(parent, key, cJSON_CreateRaw(digits));
}

void json_add_real(cJSON *parent, const char *key, double number) {
    json_add(parent, key, isfinite(number) ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

void json_add_hash(cJSON *parent, const char *key, Hash hash) {
    HashText digits = hash_text(hash);
    json_add_text(parent, key, digits.text);
}

void json_add_text(cJSON *parent, const char *key, const char *text) {
    if (!text) {
        json_add(parent, key, cJSON_CreateNull());
        return;
    }
    Buffer valid = {0};
    while (*text) {
        size_t length = text_character_length(text);
        buffer_put(&valid, length ? text : "\xef\xbf\xbd", length ? length : 3);
        text += length ? length : 1;
    }
    json_add(parent, key, cJSON_CreateString(buffer_text(&valid)));
    buffer_free(&valid);
}

void json_put_line(cJSON *item, Buffer *out) {
    char *text = cJSON_PrintUnformatted(item);
    if (!text)
        memory_exhausted();
    buffer_printf(out, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(item);
}

cJSON *json_parse_object(const Buffer *text) {
    return json_parse_text(buffer_text(text));
}

cJSON *json_parse_text(const char *text) {
    cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
    if (cJSON_IsObject(json))
        return json;
    cJSON_Delete(json);
    return NULL;
}

cJSON *json_member(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

void json_put(cJSON *object, const char *key, cJSON *item) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, item);
}

// Returns the rest of the path, or NULL after its last key.
static const char *next_key(const char *path, char key[MAX_KEY_BYTES]) {
    size_t length = strcspn(path, ".");
    snprintf(key, MAX_KEY_BYTES, "%.*s", (int)length, path);
    return path[length] ? path + length + 1 : NULL;
}

cJSON *json_get(const cJSON *root, const char *path) {
    char key[MAX_KEY_BYTES];
    while ((path = next_key(path, key)))
        root = json_member(root, key);
    return json_member(root, key);
}

cJSON *json_first(const cJSON *root, const char *path) {
    const cJSON *array = json_get(root, path);
    return array && cJSON_IsArray(array) ? array->child : NULL;
}

const char *json_text(const cJSON *root, const char *path) {
    const char *text = cJSON_GetStringValue(json_get(root, path));
    return text ? text : "";
}

int json_int(const cJSON *root, const char *path) {
    const cJSON *number = json_get(root, path);
    return number ? number->valueint : 0;
}

double json_real(const cJSON *root, const char *path) {
    return cJSON_GetNumberValue(json_get(root, path));
}

bool json_lists(const cJSON *root, const char *path, const char *text) {
    for (const cJSON *item = json_first(root, path); item; item = item->next)
        if (cJSON_IsString(item) && strcmp(item->valuestring, text) == 0)
            return true;
    return false;
}

bool json_is(const cJSON *root, const char *path, const char *text) {
    return strcmp(json_text(root, path), text) == 0;
}

cJSON *json_find(const cJSON *root, const char *path, const char *key, const char *text) {
    cJSON *item = json_first(root, path);
    while (item && !json_is(item, key, text))
        item = item->next;
    return item;
}

void json_set(cJSON *root, const char *path, cJSON *item) {
    char key[MAX_KEY_BYTES];
    while ((path = next_key(path, key))) {
        cJSON *child = json_member(root, key);
        root = child ? child : cJSON_AddObjectToObject(root, key);
    }
    json_put(root, key, item);
}

void json_set_text(cJSON *root, const char *path, const char *text) {
    json_set(root, path, cJSON_CreateString(text));
}

void json_set_format(cJSON *root, const char *path, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_exhausted();
    json_set_text(root, path, text);
    free(text);
}

void json_set_int(cJSON *root, const char *path, int number) {
    json_set(root, path, cJSON_CreateNumber(number));
}

void json_set_bool(cJSON *root, const char *path, bool value) {
    json_set(root, path, cJSON_CreateBool(value));
}

cJSON *json_object(cJSON *root, const char *path) {
    if (!json_get(root, path))
        json_set(root, path, cJSON_CreateObject());
    return json_get(root, path);
}

cJSON *json_append(cJSON *root, const char *path) {
    if (!json_get(root, path))
        json_set(root, path, cJSON_CreateArray());
    cJSON *item = cJSON_CreateObject();
    json_add(json_get(root, path), NULL, item);
    return item;
}

cJSON *json_read_file(const char *path) {
    enum { MAX_FILE_BYTES = 8 << 20 };
    Buffer text = {0};
    cJSON *object =
        file_read(path, MAX_FILE_BYTES, &text, &(Error){0}) ? json_parse_object(&text) : NULL;
    buffer_free(&text);
    return object;
}

bool json_write_file(const char *path, const cJSON *object, Error *error) {
    Buffer text = {0};
    json_put_line(cJSON_Duplicate(object, true), &text);
    bool ok = file_write(path, text.data, text.size, error);
    buffer_free(&text);
    return ok;
}
