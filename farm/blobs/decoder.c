#include "farm/blobs/decoder.h"

#include <string.h>
#include <zstd.h>

#include "base/memory.h"

struct Decoder {
    Hash hash;
    size_t max_bytes;
    MemoryCache *cache;

    Buffer input; // all of it
    size_t used;  // of the input; 0 until the header is read
    ZSTD_DCtx *zstd;
    uint8_t *sparse; // of one block
    Blob *base;
    bool lacks_base;

    uint8_t *output; // starts as zeros
    size_t size, done;
    Hasher hasher;
    Blob *blob; // takes over the output
};

Decoder *decoder_new(Hash hash, size_t max_bytes, MemoryCache *cache) {
    Decoder *decoder = memory_new(1, sizeof *decoder);
    *decoder = (Decoder){hash,
                         MIN(max_bytes, (size_t)MAX_BLOB_BYTES),
                         cache,
                         .zstd = ZSTD_createDCtx(),
                         .sparse = memory_new(MAX_SPARSE_BLOCK_BYTES, 1),
                         .hasher = hasher_start()};
    if (!decoder->zstd)
        memory_exhausted();
    return decoder;
}

void decoder_free(Decoder *decoder) {
    if (!decoder)
        return;
    buffer_free(&decoder->input);
    ZSTD_freeDCtx(decoder->zstd);
    blob_release(decoder->base);
    blob_release(decoder->blob);
    free(decoder->sparse);
    free(decoder->output);
    free(decoder);
}

static Reader decoder_rest(const Decoder *decoder) {
    return reader_of(decoder->input.data + decoder->used, decoder->input.size - decoder->used);
}

static bool decoder_read_header(Decoder *decoder, Error *error) {
    Reader header = decoder_rest(decoder);
    Hash base;
    encoding_peek_base(header, &base);
    decoder->size = reader_u32(&header);
    if (decoder->size > decoder->max_bytes)
        return error_set(error, ERROR_SYSTEM, "its %zu bytes are over the limit of %zu",
                         decoder->size, decoder->max_bytes);
    if (!hash_equal(base, (Hash){0})) {
        decoder->base = memory_cache_get(decoder->cache, base);
        decoder->lacks_base = !decoder->base;
        if (!decoder->base)
            return error_set(error, ERROR_SYSTEM, "it is a difference from %.12s, which is gone",
                             hash_text(base).text);
        if (blob_bytes(decoder->base).left != decoder->size)
            return error_set(error, ERROR_SYSTEM, "it is a difference from a file of another size");
    }
    decoder->output = memory_new_table(decoder->size, 1);
    decoder->used = ENCODING_HEADER_BYTES;
    return true;
}

// Each frame has room for its own block and no more, whatever size it claims.
static bool decoder_read_blocks(Decoder *decoder, Error *error) {
    while (decoder->done < decoder->size) {
        Reader rest = decoder_rest(decoder);
        int kind = reader_u8(&rest);
        size_t length = reader_u32(&rest);
        if (length > MAX_ENCODED_BLOCK_BYTES ||
            (kind != BLOCK_PLAIN && (kind != BLOCK_DIFFERENCE || !decoder->base)))
            return error_set(error, ERROR_SYSTEM, "a block has a corrupt header");
        const uint8_t *frame = reader_take(&rest, length);
        if (!frame)
            return true;
        uint8_t *block = decoder->output + decoder->done;
        size_t size = MIN(decoder->size - decoder->done, (size_t)BLOCK_BYTES);
        if (kind == BLOCK_DIFFERENCE)
            memcpy(block, blob_bytes(decoder->base).data + decoder->done, size);
        size_t kept = ZSTD_decompressDCtx(decoder->zstd, decoder->sparse, MAX_SPARSE_BLOCK_BYTES,
                                          frame, length);
        if (ZSTD_isError(kept) || !sparse_add(reader_of(decoder->sparse, kept), block, size))
            return error_set(error, ERROR_SYSTEM, "a block is corrupt");
        hasher_add(&decoder->hasher, block, size);
        decoder->done += size;
        decoder->used += BLOCK_HEADER_BYTES + length;
    }
    return true;
}

bool decoder_feed(Decoder *decoder, Reader bytes, Error *error) {
    if (bytes.left == 0)
        return decoder->blob || error_set(error, ERROR_SYSTEM, "it is cut short");
    buffer_put(&decoder->input, bytes.data, bytes.left);
    if (decoder->input.size < ENCODING_HEADER_BYTES)
        return true;
    if ((decoder->used == 0 && !decoder_read_header(decoder, error)) ||
        !decoder_read_blocks(decoder, error))
        return false;
    if (decoder->done < decoder->size)
        return true;
    if (decoder->used < decoder->input.size)
        return error_set(error, ERROR_SYSTEM, "bytes follow its last block");
    if (!hash_equal(hasher_finish(decoder->hasher), decoder->hash))
        return error_set(error, ERROR_SYSTEM, "the bytes do not match their hash");
    decoder->blob = blob_adopt(decoder->output, decoder->size, decoder->hash);
    decoder->output = NULL;
    return true;
}

bool decoder_lacks_base(const Decoder *decoder) {
    return decoder->lacks_base;
}

bool decoder_expects(const Decoder *decoder, Hash hash, size_t offset) {
    return hash_equal(decoder->hash, hash) && offset == decoder->input.size;
}

Blob *decoder_blob(const Decoder *decoder) {
    return decoder->blob;
}

void decoder_store(Decoder *decoder) {
    Encoding *encoding = encoding_adopt(decoder->hash, &decoder->input);
    memory_cache_put(decoder->cache, decoder->blob);
    memory_cache_put_encoding(decoder->cache, encoding);
    encoding_release(encoding);
}
