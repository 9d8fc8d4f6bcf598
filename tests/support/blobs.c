#include "tests/support/blobs.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "farm/blobs/encoding.h"

Blob *blob_random(size_t size, uint64_t seed) {
    Random random = random_stream(seed, 0, 0);
    uint8_t *bytes = memory_new_table(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_below(&random, 256);
    return blob_adopt(bytes, size, hash_of(bytes, size));
}

static uint8_t *copy_of(Reader bytes) {
    return memcpy(memory_new_table(bytes.left, 1), bytes.data, bytes.left);
}

Blob *blob_near(const Blob *base, uint64_t seed) {
    Random random = random_stream(seed, 0, 0);
    size_t size = blob_bytes(base).left;
    uint8_t *bytes = copy_of(blob_bytes(base));
    for (size_t i = 0; i < size; i += 1 + random_below(&random, 128))
        bytes[i]++;
    return blob_adopt(bytes, size, hash_of(bytes, size));
}

Blob *blob_damaged(const Blob *blob) {
    size_t size = blob_bytes(blob).left;
    uint8_t *bytes = copy_of(blob_bytes(blob));
    bytes[size / 2] ^= 1;
    return blob_adopt(bytes, size, blob_hash(blob));
}

Buffer blob_encoded(Blob *blob, Blob *base) {
    Encoding *encoding = encoding_new(blob, base);
    Buffer bytes = {0};
    while (encoding_read(encoding, bytes.size, &bytes))
        continue;
    encoding_release(encoding);
    return bytes;
}
