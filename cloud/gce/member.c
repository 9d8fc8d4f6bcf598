#include "cloud/gce/member.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

cJSON *object_parse(const Buffer *text) {
    cJSON *json = cJSON_ParseWithOpts(buffer_text(text), NULL, true);
    if (cJSON_IsObject(json))
        return json;
    cJSON_Delete(json);
    return NULL;
}

const cJSON *member_of(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *member_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(member_of(object, key));
    return text ? text : "";
}

const cJSON *member_first(const cJSON *object, const char *key) {
    const cJSON *array = member_of(object, key);
    return array && cJSON_IsArray(array) ? array->child : NULL;
}

void member_printf(cJSON *object, const char *key, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0 || !cJSON_AddStringToObject(object, key, text))
        memory_exhausted();
    free(text);
}

cJSON *member_append(cJSON *object, const char *key) {
    cJSON *array = cJSON_GetObjectItemCaseSensitive(object, key);
    cJSON *item = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(array ? array : cJSON_AddArrayToObject(object, key), item))
        memory_exhausted();
    return item;
}
