#include "base/tail.h"

enum { TAIL_BYTES = 360, DELETE = 0x7f };

static bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

void tail_add(Buffer *tail, const void *data, size_t size) {
    buffer_put(tail, data, size);
    if (tail->size <= TAIL_BYTES)
        return;
    size_t cut = tail->size - TAIL_BYTES;
    while (cut < tail->size && continues_character(tail->data[cut]))
        cut++;
    buffer_drop_front(tail, cut);
}

void tail_explain(const Buffer *tail, Error *error) {
    Buffer text = {0};
    const char *gap = "";
    for (size_t i = 0; i < tail->size; i++) {
        uint8_t byte = tail->data[i];
        if (byte == '\n') {
            gap = "; ";
        } else if (byte <= ' ' || byte == DELETE) {
            gap = *gap ? gap : " ";
        } else {
            buffer_printf(&text, "%s%c", text.size ? gap : "", byte);
            gap = "";
        }
    }
    if (text.size > 0)
        error_set(error, error->kind, "%s: %s", error->message, buffer_text(&text));
    buffer_free(&text);
}
