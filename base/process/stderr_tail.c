#include "base/process/stderr_tail.h"

enum { TAIL_BYTES = 360, DELETE = 0x7f };

static bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

// Where the bytes that are worth keeping start.
static size_t stderr_tail_start(const Buffer *tail) {
    size_t start = tail->size > TAIL_BYTES ? tail->size - TAIL_BYTES : 0;
    while (start > 0 && start < tail->size && continues_character(tail->data[start]))
        start++;
    return start;
}

void stderr_tail_add(Buffer *tail, const void *data, size_t size) {
    buffer_put(tail, data, size);
    if (tail->size > TAIL_BYTES)
        buffer_drop_front(tail, stderr_tail_start(tail));
}

void stderr_tail_explain(const Buffer *tail, Error *error) {
    Buffer text = {0};
    const char *gap = "";
    for (size_t i = stderr_tail_start(tail); i < tail->size; i++) {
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
