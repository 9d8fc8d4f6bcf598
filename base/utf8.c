#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { MAX_QUOTE_BYTES = 16 };

size_t text_cut(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void text_shorten(const char *text, char *out, size_t capacity) {
    size_t length = strlen(text);
    if (length < capacity) {
        memcpy(out, text, length + 1);
        return;
    }
    size_t each = (capacity - sizeof "..12345678..") / 2;
    const char *tail = text + length - each;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    snprintf(out, capacity, "%.*s..%.8s..%s", (int)text_cut(text, each), text,
             hash_text(hash_of(text, length)).text, tail);
}

int text_quote_length(const char *text) {
    size_t word = strcspn(text, " \t\r\n");
    return (int)text_cut(text, MIN(word, MAX_QUOTE_BYTES));
}

size_t text_character_length(const char *character) {
    const uint8_t *text = (const uint8_t *)character;
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return overlong || surrogate || code > 0x10ffff ? 0 : length;
}
