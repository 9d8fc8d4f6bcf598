#include "farm/report/event_file.h"

#include <isa-l/crc.h>
#include <string.h>

// A field's key is its number times 8, plus 0 for a varint, 1 for 64 bits, 2 for bytes or 5 for 32
// bits.
enum {
    EVENT_TIME = 1 << 3 | 1,
    EVENT_STEP = 2 << 3,
    EVENT_FILE_VERSION = 3 << 3 | 2,
    EVENT_SUMMARY = 5 << 3 | 2,
    SUMMARY_VALUE = 1 << 3 | 2,
    VALUE_TAG = 1 << 3 | 2,
    VALUE_NUMBER = 2 << 3 | 5,
};

// CRC-32C, rotated and offset as the format asks.
static uint32_t masked_checksum(uint8_t *bytes, size_t size) {
    uint32_t sum = ~crc32_iscsi(bytes, (int)size, UINT32_MAX);
    return (sum >> 15 | sum << 17) + 0xa282ead8;
}

static void put_varint(Buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_put_u8(out, (uint8_t)(number | 0x80));
    buffer_put_u8(out, (uint8_t)number);
}

static void put_bytes(Buffer *out, uint8_t key, const void *data, size_t size) {
    buffer_put_u8(out, key);
    put_varint(out, size);
    buffer_put(out, data, size);
}

static void put_event(Buffer *file, double time, uint64_t step, uint8_t key, const void *content,
                      size_t size) {
    Buffer event = {0};
    uint64_t time_bits;
    memcpy(&time_bits, &time, sizeof time_bits);
    buffer_put_u8(&event, EVENT_TIME);
    buffer_put_u64(&event, time_bits);
    buffer_put_u8(&event, EVENT_STEP);
    put_varint(&event, step);
    put_bytes(&event, key, content, size);

    size_t start = file->size;
    buffer_put_u64(file, event.size);
    buffer_put_u32(file, masked_checksum(file->data + start, sizeof(uint64_t)));
    buffer_put(file, event.data, event.size);
    buffer_put_u32(file, masked_checksum(event.data, event.size));
    buffer_free(&event);
}

void event_put_header(Buffer *file, double time) {
    static const char VERSION[] = "brain.Event:2";
    put_event(file, time, 0, EVENT_FILE_VERSION, VERSION, strlen(VERSION));
}

void event_put_scalar(Buffer *file, double time, uint64_t step, const char *tag, float value) {
    Buffer entry = {0};
    Buffer summary = {0};
    put_bytes(&entry, VALUE_TAG, tag, strlen(tag));
    buffer_put_u8(&entry, VALUE_NUMBER);
    buffer_put_f32(&entry, value);
    put_bytes(&summary, SUMMARY_VALUE, entry.data, entry.size);
    put_event(file, time, step, EVENT_SUMMARY, summary.data, summary.size);
    buffer_free(&entry);
    buffer_free(&summary);
}
