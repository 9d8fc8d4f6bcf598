// Little-endian bytes, written to a growing Buffer and read back through a Reader.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Starts as {0}. Once written to, it always has a zero byte after its end.
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

void buffer_free(Buffer *buffer);
void buffer_clear(Buffer *buffer);
void buffer_drop_front(Buffer *buffer, size_t size);
const char *buffer_text(const Buffer *buffer);

// Adds `size` bytes for the caller to fill.
uint8_t *buffer_extend(Buffer *buffer, size_t size);
void buffer_put(Buffer *buffer, const void *data, size_t size);
void buffer_put_u8(Buffer *buffer, uint8_t value);
void buffer_put_u16(Buffer *buffer, uint16_t value);
void buffer_put_u32(Buffer *buffer, uint32_t value);
void buffer_put_u64(Buffer *buffer, uint64_t value);
void buffer_put_f32(Buffer *buffer, float value);
void buffer_put_string(Buffer *buffer, const char *text); // a 32-bit length, then the text
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

// Reading past the end sets `failed` and gives zeros, so a decoder checks once, at its end.
typedef struct {
    const uint8_t *data;
    size_t left;
    bool failed;
} Reader;

Reader reader_of(const void *data, size_t size);
bool reader_done(const Reader *reader);                  // everything was read, and no more
const uint8_t *reader_take(Reader *reader, size_t size); // NULL past the end
void reader_copy(Reader *reader, void *out, size_t size);
uint8_t reader_u8(Reader *reader);
uint16_t reader_u16(Reader *reader);
uint32_t reader_u32(Reader *reader);
uint64_t reader_u64(Reader *reader);
float reader_f32(Reader *reader);
void reader_string(Reader *reader, char *out, size_t capacity); // fails if it does not fit
