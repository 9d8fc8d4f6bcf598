#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text_file.h"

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
