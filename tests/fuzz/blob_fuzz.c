// The encoding in which blobs travel, and the sparse form inside its blocks.
#include "farm/blobs/decoder.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/support/blobs.h"

enum { ENCODED, SPARSE, ROUND_TRIP, PARSERS };
enum { SAMPLE_BYTES = 200, LIMIT = 2 * BLOCK_BYTES };

static Blob *sample(uint8_t change) {
    uint8_t bytes[SAMPLE_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * i / 7);
    bytes[40] += change;
    return blob_of_bytes(bytes, sizeof bytes);
}

// Whether the input is taken, in which case it has given the bytes of `expected`.
static bool decode(Reader input, size_t piece, const Blob *expected, Blob *base) {
    MemoryCache *cache = memory_cache_new();
    memory_cache_put(cache, base);
    Decoder *decoder = decoder_new(blob_hash(expected), LIMIT, cache);
    Error error = {0};
    bool ok = true;
    for (size_t size = 1; ok && size > 0;) {
        size = MIN(piece, input.left);
        Reader bytes = reader_of(reader_take(&input, size), size);
        ok = accepted_or(ERROR_SYSTEM, decoder_feed(decoder, bytes, &error), &error);
    }
    REQUIRE(!ok || same_bytes(blob_bytes(decoder_blob(decoder)), blob_bytes(expected)));
    decoder_free(decoder);
    memory_cache_free(cache);
    return ok;
}

static void parse_encoded(Reader input) {
    Blob *base = sample(0), *blob = sample(1);
    REQUIRE(decode(input, SIZE_MAX, blob, base) == decode(input, 7, blob, base));
    blob_release(blob);
    blob_release(base);
}

static void parse_sparse(Reader input) {
    size_t size = reader_u8(&input);
    uint8_t *bytes = memory_new(size, 1), *again = memory_new(size, 1);
    uint8_t *packed = memory_new(SPARSE_BOUND(size), 1);
    if (sparse_add(input, bytes, size)) {
        REQUIRE(sparse_add(reader_of(packed, sparse_pack(bytes, size, packed)), again, size));
        REQUIRE(memcmp(bytes, again, size) == 0);
    }
    free(packed);
    free(again);
    free(bytes);
}

// The halves of the input are a base and a blob.
static void check_round_trip(Reader input) {
    size_t size = input.left / 2;
    Blob *base = blob_of_bytes(input.data, size), *blob = blob_of_bytes(input.data + size, size);
    Buffer bytes = blob_encoded(blob, base);
    REQUIRE(decode(buffer_reader(&bytes), SIZE_MAX, blob, base));
    buffer_free(&bytes);
    blob_release(blob);
    blob_release(base);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    (parser == ENCODED ? parse_encoded : parser == SPARSE ? parse_sparse : check_round_trip)(input);
}

static void seed(void) {
    Blob *base = sample(0), *blob = sample(1);
    for (int has_base = 0; has_base < 2; has_base++) {
        Buffer bytes = blob_encoded(blob, has_base ? base : NULL);
        seed_add(ENCODED, bytes.data, bytes.size);
        buffer_free(&bytes);
    }
    seed_text(SPARSE, "\x14\x02the second group");
    seed_text(ROUND_TRIP, "a base, and then the same a base, and then the sane ");
    blob_release(blob);
    blob_release(base);
}

const FuzzTarget TARGET = {parse, seed, "\x28\xb5\x2f\xfd|\xff\xff\xff\x7f", 1000};
