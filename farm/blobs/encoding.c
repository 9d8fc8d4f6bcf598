#include "farm/blobs/encoding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY // for the name of ZSTD_c_literalCompressionMode
#include <zstd.h>

#include "base/memory.h"

// Weights are small numbers that hardly repeat, so zstd's search for repeats takes most of the time
// and gains nothing. A level far below zero spares it, with the Huffman codes that such levels turn
// off turned on again. Other blobs may gain much, so every so often some bytes are tried both ways.
enum { SEARCHING_LEVEL = 1, QUICK_LEVEL = -1000, ALWAYS_HUFFMAN = 1 };
enum { TRIAL_BLOCKS = 16, TRIAL_BYTES = 1 << 15 };
enum { BLOCK_SAMPLE_STEP = 61, DISTANCE_SAMPLES = 4096 };

_Static_assert(ENCODING_HEADER_BYTES + BLOCK_HEADER_BYTES +
                       ZSTD_COMPRESSBOUND(MAX_SPARSE_BLOCK_BYTES) <=
                   MAX_ENCODED_BLOCK_BYTES,
               "a block that does not shrink still fits");

struct Encoding {
    atomic_int references;
    Hash hash, base_hash;

    pthread_mutex_t mutex; // guards what follows
    Buffer bytes;

    // These are let go after the last block, so that a kept encoding holds only its bytes.
    Blob *blob, *base;
    size_t done; // bytes of the blob
    ZSTD_CCtx *zstd;
    int level;
    uint8_t *difference, *sparse; // of one block
};

static Encoding *encoding_blank(Hash hash) {
    Encoding *encoding = memory_new(1, sizeof *encoding);
    atomic_init(&encoding->references, 1);
    encoding->hash = hash;
    pthread_mutex_init(&encoding->mutex, NULL);
    return encoding;
}

Encoding *encoding_new(Blob *blob, Blob *base) {
    Encoding *encoding = encoding_blank(blob_hash(blob));
    size_t size = blob_bytes(blob).left;
    if (base && blob_bytes(base).left == size) {
        encoding->base = blob_retain(base);
        encoding->base_hash = blob_hash(base);
        encoding->difference = memory_new(BLOCK_BYTES, 1);
    }
    encoding->blob = blob_retain(blob);
    encoding->zstd = ZSTD_createCCtx();
    if (!encoding->zstd)
        memory_exhausted();
    ZSTD_CCtx_setParameter(encoding->zstd, ZSTD_c_literalCompressionMode, ALWAYS_HUFFMAN);
    encoding->sparse = memory_new(MAX_SPARSE_BLOCK_BYTES, 1);
    buffer_put_u32(&encoding->bytes, (uint32_t)size);
    buffer_put(&encoding->bytes, encoding->base_hash.bytes, HASH_SIZE);
    return encoding;
}

Encoding *encoding_adopt(Hash hash, Buffer *bytes) {
    Encoding *encoding = encoding_blank(hash);
    encoding_peek_base(reader_of(bytes->data, bytes->size), &encoding->base_hash);
    encoding->bytes = *bytes;
    *bytes = (Buffer){0};
    return encoding;
}

static void encoding_finish(Encoding *encoding) {
    blob_release(encoding->blob);
    blob_release(encoding->base);
    ZSTD_freeCCtx(encoding->zstd);
    free(encoding->difference);
    free(encoding->sparse);
    encoding->blob = encoding->base = NULL;
    encoding->zstd = NULL;
    encoding->difference = encoding->sparse = NULL;
}

Encoding *encoding_retain(Encoding *encoding) {
    atomic_fetch_add(&encoding->references, 1);
    return encoding;
}

void encoding_release(Encoding *encoding) {
    if (!encoding || atomic_fetch_sub(&encoding->references, 1) > 1)
        return;
    encoding_finish(encoding);
    buffer_free(&encoding->bytes);
    pthread_mutex_destroy(&encoding->mutex);
    free(encoding);
}

Hash encoding_hash(const Encoding *encoding) {
    return encoding->hash;
}

Hash encoding_base(const Encoding *encoding) {
    return encoding->base_hash;
}

// Grows with the chance that two of the bytes are equal, and so with how well they compress.
static uint64_t sameness(const uint8_t *bytes, size_t size) {
    uint32_t counts[256] = {0};
    uint64_t pairs = 0;
    for (size_t i = 0; i < size; i += BLOCK_SAMPLE_STEP)
        pairs += counts[bytes[i]]++;
    return pairs;
}

static void subtract(uint8_t *restrict out, const uint8_t *bytes, const uint8_t *base,
                     size_t size) {
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(bytes[i] - base[i]);
}

// Compresses the first `size` bytes of the sparse form into `out`, which has room for any result.
static size_t encoding_compress(Encoding *encoding, int level, size_t size, uint8_t *out) {
    ZSTD_CCtx_setParameter(encoding->zstd, ZSTD_c_compressionLevel, level);
    size_t written =
        ZSTD_compress2(encoding->zstd, out, ZSTD_compressBound(size), encoding->sparse, size);
    if (ZSTD_isError(written))
        memory_exhausted(); // nothing else can fail
    return written;
}

static void encoding_add_block(Encoding *encoding) {
    Reader whole = blob_bytes(encoding->blob);
    const uint8_t *block = whole.data + encoding->done;
    size_t size = MIN(whole.left - encoding->done, (size_t)BLOCK_BYTES);
    BlockKind kind = BLOCK_PLAIN;
    if (encoding->base) {
        subtract(encoding->difference, block, blob_bytes(encoding->base).data + encoding->done,
                 size);
        if (sameness(encoding->difference, size) > sameness(block, size)) {
            kind = BLOCK_DIFFERENCE;
            block = encoding->difference;
        }
    }
    Buffer *out = &encoding->bytes;
    size_t kept = sparse_pack(block, size, encoding->sparse), room = ZSTD_compressBound(kept);
    buffer_put_u8(out, (uint8_t)kind);
    uint8_t *place = buffer_extend(out, sizeof(uint32_t) + room), *frame = place + sizeof(uint32_t);
    if (encoding->done / BLOCK_BYTES % TRIAL_BLOCKS == 0) {
        size_t trial = MIN(kept, (size_t)TRIAL_BYTES);
        size_t searched = encoding_compress(encoding, SEARCHING_LEVEL, trial, frame);
        size_t quick = encoding_compress(encoding, QUICK_LEVEL, trial, frame);
        encoding->level = searched + searched / 8 < quick ? SEARCHING_LEVEL : QUICK_LEVEL;
    }
    size_t written = encoding_compress(encoding, encoding->level, kept, frame);
    memcpy(place, &(uint32_t){(uint32_t)written}, sizeof(uint32_t));
    out->size -= room - written;
    encoding->done += size;
}

bool encoding_read(Encoding *encoding, size_t offset, Buffer *out) {
    pthread_mutex_lock(&encoding->mutex);
    if (encoding->blob) {
        size_t total = blob_bytes(encoding->blob).left;
        if (encoding->done < total && (offset == encoding->bytes.size || encoding->done == 0))
            encoding_add_block(encoding);
        if (encoding->done == total)
            encoding_finish(encoding);
    }
    size_t size = MIN(encoding->bytes.size - offset, (size_t)MAX_ENCODED_BLOCK_BYTES);
    buffer_put(out, encoding->bytes.data + offset, size);
    bool more = encoding->blob || offset + size < encoding->bytes.size;
    pthread_mutex_unlock(&encoding->mutex);
    return more;
}

bool encoding_peek_base(Reader start, Hash *base) {
    reader_u32(&start);
    reader_copy(&start, base->bytes, HASH_SIZE);
    return !start.failed;
}

uint64_t encoding_distance(const Blob *blob, const Blob *base) {
    Reader a = blob_bytes(blob), b = blob_bytes(base);
    if (a.left != b.left)
        return UINT64_MAX;
    uint64_t distance = 0, alone = 0;
    // An odd step does not keep to one column of a table.
    for (size_t i = 0; i < a.left; i += a.left / DISTANCE_SAMPLES | 1) {
        distance += (uint64_t)abs((int8_t)(a.data[i] - b.data[i]));
        alone += (uint64_t)abs((int8_t)a.data[i]);
    }
    return distance < alone ? distance : UINT64_MAX;
}
