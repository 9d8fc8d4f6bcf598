#include "farm/blobs/sparse.h"

#include <string.h>

enum { GROUP = SPARSE_GROUP_BYTES };

static size_t mask_bytes(size_t size) {
    return ((size + GROUP - 1) / GROUP + 7) / 8;
}

// The group is always written, and kept by moving past it: a branch would be mispredicted.
static inline uint8_t *put_group(uint8_t *mask, size_t index, const uint8_t *group, uint8_t *next) {
    uint64_t words[2];
    _Static_assert(sizeof words == GROUP, "a group is two words");
    memcpy(words, group, GROUP);
    memcpy(next, words, GROUP);
    size_t is_kept = (words[0] | words[1]) != 0;
    mask[index / 8] |= (uint8_t)(is_kept << index % 8);
    return next + is_kept * GROUP;
}

size_t sparse_pack(const uint8_t *bytes, size_t size, uint8_t *out) {
    memset(out, 0, mask_bytes(size));
    uint8_t *next = out + mask_bytes(size);
    size_t whole = size / GROUP;
    for (size_t i = 0; i < whole; i++)
        next = put_group(out, i, bytes + i * GROUP, next);
    if (size % GROUP > 0) {
        uint8_t last[GROUP] = {0};
        memcpy(last, bytes + whole * GROUP, size % GROUP);
        next = put_group(out, whole, last, next);
    }
    return (size_t)(next - out);
}

static inline void add(uint8_t *restrict bytes, const uint8_t *group, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(bytes[i] + group[i]);
}

bool sparse_add(Reader sparse, uint8_t *bytes, size_t size) {
    const uint8_t *mask = reader_take(&sparse, mask_bytes(size));
    if (!mask)
        return false;
    const uint8_t *next = sparse.data, *end = next + sparse.left;
    for (size_t i = 0; i < mask_bytes(size); i++) {
        for (unsigned bits = mask[i]; bits; bits &= bits - 1, next += GROUP) {
            size_t start = (8 * i + (size_t)__builtin_ctz(bits)) * GROUP;
            if (start >= size || end - next < GROUP)
                return false;
            if (size - start >= GROUP)
                add(bytes + start, next, GROUP);
            else
                add(bytes + start, next, size - start);
        }
    }
    return next == end;
}
