#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "stored numbers and tensors are little-endian and are copied as they are");

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_clear(Buffer *buffer) {
    buffer_drop_front(buffer, buffer->size);
}

void buffer_drop_front(Buffer *buffer, size_t size) {
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
    buffer->data[buffer->size] = 0;
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? (const char *)buffer->data : "";
}

uint8_t *buffer_extend(Buffer *buffer, size_t size) {
    buffer->data = memory_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - size;
}

void buffer_put(Buffer *buffer, const void *data, size_t size) {
    if (size > 0)
        memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_put_u8(Buffer *buffer, uint8_t value) {
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u16(Buffer *buffer, uint16_t value) {
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u32(Buffer *buffer, uint32_t value) {
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u64(Buffer *buffer, uint64_t value) {
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_f32(Buffer *buffer, float value) {
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_string(Buffer *buffer, const char *text) {
    size_t length = strlen(text);
    buffer_put_u32(buffer, (uint32_t)length);
    buffer_put(buffer, text, length);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf((char *)buffer_extend(buffer, length), length + 1, format, arguments);
    va_end(arguments);
}

Reader reader_of(const void *data, size_t size) {
    return (Reader){.data = data ? data : "", .left = size};
}

bool reader_done(const Reader *reader) {
    return !reader->failed && reader->left == 0;
}

const uint8_t *reader_take(Reader *reader, size_t size) {
    if (reader->failed || size > reader->left) {
        reader->failed = true;
        return NULL;
    }
    reader->data += size;
    reader->left -= size;
    return reader->data - size;
}

void reader_copy(Reader *reader, void *out, size_t size) {
    const uint8_t *data = reader_take(reader, size);
    if (data)
        memcpy(out, data, size);
    else
        memset(out, 0, size);
}

#define DEFINE_READER(name, type)                                                                  \
    type name(Reader *reader) {                                                                    \
        type value;                                                                                \
        reader_copy(reader, &value, sizeof value);                                                 \
        return value;                                                                              \
    }
DEFINE_READER(reader_u8, uint8_t)
DEFINE_READER(reader_u16, uint16_t)
DEFINE_READER(reader_u32, uint32_t)
DEFINE_READER(reader_u64, uint64_t)
DEFINE_READER(reader_f32, float)

void reader_string(Reader *reader, char *out, size_t capacity) {
    size_t length = reader_u32(reader);
    if (length >= capacity) {
        reader->failed = true;
        length = 0;
    }
    reader_copy(reader, out, length);
    out[length] = 0;
}
