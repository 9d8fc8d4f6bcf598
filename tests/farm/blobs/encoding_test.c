#include "farm/blobs/encoding.h"

#include <string.h>

#include "base/memory.h"
#include "farm/blobs/decoder.h"
#include "tests/support/blobs.h"
#include "tests/support/suite.h"

enum { LARGE = 3 * BLOCK_BYTES + 77 };

static Blob *decode(Reader input, Hash hash, size_t limit, Blob *base, size_t piece, Error *error) {
    MemoryCache *cache = memory_cache_new();
    if (base)
        memory_cache_put(cache, base);
    Decoder *decoder = decoder_new(hash, limit, cache);
    bool ok = true;
    while (ok && input.left > 0) {
        size_t size = MIN(piece, input.left);
        ok = decoder_feed(decoder, reader_of(reader_take(&input, size), size), error);
    }
    ok = ok && decoder_feed(decoder, input, error);
    Blob *blob = ok ? blob_retain(decoder_blob(decoder)) : NULL;
    decoder_free(decoder);
    memory_cache_free(cache);
    return blob;
}

static Reader all_of(const Buffer *bytes) {
    return reader_of(bytes->data, bytes->size);
}

// Returns the size of the encoding.
static size_t assert_round_trip(Blob *blob, Blob *base, size_t piece) {
    Error error;
    Buffer bytes = blob_encoded(blob, base);
    Reader original = blob_bytes(blob);
    Blob *copy = decode(all_of(&bytes), blob_hash(blob), original.left, base, piece, &error);
    ASSERT_OK(copy);
    ck_assert(blob_bytes(copy).left == original.left &&
              memcmp(blob_bytes(copy).data, original.data, original.left) == 0);
    size_t size = bytes.size;
    blob_release(copy);
    buffer_free(&bytes);
    return size;
}

static const size_t SIZES[] = {0,    1, 15, 16, 129, BLOCK_BYTES - 1, BLOCK_BYTES, BLOCK_BYTES + 1,
                               LARGE};

START_TEST(any_size_comes_back_in_pieces_of_any_size) {
    Blob *base = blob_random(SIZES[_i], 1), *blob = blob_near(base, 2);
    Blob *longer = blob_random(SIZES[_i] + 1, 1);
    for (size_t piece = 1; piece < 2 * (size_t)LARGE; piece *= 29) {
        assert_round_trip(blob, NULL, piece);
        assert_round_trip(blob, base, piece);
        assert_round_trip(blob, longer, piece);
    }
    blob_release(longer);
    blob_release(blob);
    blob_release(base);
}
END_TEST

START_TEST(a_close_base_saves_much_and_an_unrelated_one_costs_nothing) {
    Model *models[] = {model_synthetic(4, 1), model_synthetic(4, 2)};
    Blob *base = blob_of_model(models[0]), *unrelated = blob_of_model(models[1]);
    Blob *blob = blob_near(base, 3), *further = blob_near(base, 4);
    size_t whole = assert_round_trip(blob, NULL, SIZE_MAX);
    ck_assert_uint_lt(whole, blob_bytes(blob).left * 4 / 5); // its weights have 6 bits
    ck_assert_uint_lt(assert_round_trip(blob, base, SIZE_MAX), whole / 8);
    ck_assert_uint_eq(assert_round_trip(blob, unrelated, SIZE_MAX), whole);

    MemoryCache *cache = memory_cache_new();
    memory_cache_put(cache, unrelated);
    HeldBlobs held = {{blob_hash(unrelated), blob_hash(further), blob_hash(base)}, 3};
    ck_assert_ptr_null(memory_cache_choose_base(cache, blob, &held));
    memory_cache_put(cache, base);
    memory_cache_put(cache, further);
    Blob *chosen = memory_cache_choose_base(cache, blob, &held);
    ck_assert_ptr_eq(chosen, base);
    memory_cache_free(cache);
    Blob *blobs[] = {base, unrelated, blob, further, chosen};
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        blob_release(blobs[i]);
    model_release(models[0]);
    model_release(models[1]);
}
END_TEST

START_TEST(repeats_are_found_where_there_are_any) {
    Blob *piece = blob_random(1000, 1);
    Buffer bytes = {0};
    while (bytes.size < LARGE)
        buffer_put(&bytes, blob_bytes(piece).data, blob_bytes(piece).left);
    Blob *blob = blob_of_bytes(bytes.data, bytes.size);
    ck_assert_uint_lt(assert_round_trip(blob, NULL, SIZE_MAX), bytes.size / 50);
    blob_release(blob);
    blob_release(piece);
    buffer_free(&bytes);
}
END_TEST

START_TEST(readers_at_different_places_share_one_encoding) {
    Blob *blob = blob_random(LARGE, 1);
    MemoryCache *cache = memory_cache_new();
    memory_cache_pin(cache, blob);
    Encoding *first = memory_cache_encode(cache, blob, NULL);
    Encoding *second = memory_cache_encode(cache, blob, NULL);
    ck_assert_ptr_eq(first, second);
    Buffer ahead = {0}, behind = {0};
    ck_assert(encoding_read(first, 0, &ahead) && encoding_read(first, ahead.size, &ahead));
    memory_cache_free(cache);
    while (encoding_read(second, behind.size, &behind))
        continue;
    while (encoding_read(first, ahead.size, &ahead))
        continue;
    Buffer alone = blob_encoded(blob, NULL);
    ck_assert(ahead.size == alone.size && memcmp(ahead.data, alone.data, alone.size) == 0);
    ck_assert(behind.size == alone.size && memcmp(behind.data, alone.data, alone.size) == 0);
    buffer_free(&alone);
    buffer_free(&ahead);
    buffer_free(&behind);
    encoding_release(first);
    encoding_release(second);
    blob_release(blob);
}
END_TEST

START_TEST(each_fault_is_named) {
    Error error;
    Blob *base = blob_random(LARGE, 1), *blob = blob_near(base, 2);
    Blob *damaged = blob_damaged(base);
    Buffer bytes = blob_encoded(blob, base);
    Hash hash = blob_hash(blob);
    Reader all = all_of(&bytes);
    ASSERT_FAILS(decode(all, hash, LARGE - 1, base, 99, &error), ERROR_SYSTEM, "over the limit");
    ASSERT_FAILS(decode(all, hash, LARGE, NULL, 99, &error), ERROR_SYSTEM, "which is gone");
    ASSERT_FAILS(decode(all, hash, LARGE, damaged, 99, &error), ERROR_SYSTEM, "their hash");
    all.left--;
    ASSERT_FAILS(decode(all, hash, LARGE, base, 99, &error), ERROR_SYSTEM, "cut short");
    buffer_put_u8(&bytes, 0);
    ASSERT_FAILS(decode(all_of(&bytes), hash, LARGE, base, 1, &error), ERROR_SYSTEM, "follow");
    buffer_free(&bytes);

    // Blocks that unpack to more than the declared size.
    bytes = blob_encoded(blob, NULL);
    memcpy(bytes.data, &(uint32_t){10}, sizeof(uint32_t));
    ASSERT_FAILS(decode(all_of(&bytes), hash, LARGE, NULL, 99, &error), ERROR_SYSTEM, "corrupt");
    buffer_free(&bytes);
    blob_release(damaged);
    blob_release(blob);
    blob_release(base);
}
END_TEST

START_TEST(no_flipped_bit_gives_other_bytes) {
    Error error;
    Blob *base = blob_random(3000, 1), *blob = blob_near(base, 2);
    Buffer bytes = blob_encoded(blob, base);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        bytes.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        Blob *copy = decode(all_of(&bytes), blob_hash(blob), 4000, base, SIZE_MAX, &error);
        bytes.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        refused += !copy;
        ck_assert(!copy || memcmp(blob_bytes(copy).data, blob_bytes(blob).data, 3000) == 0);
        blob_release(copy);
    }
    ck_assert_uint_gt(refused, 7 * bytes.size); // a few bits, such as padding, mean nothing
    buffer_free(&bytes);
    blob_release(blob);
    blob_release(base);
}
END_TEST

START_TEST(weights_are_unpacked_in_place_and_other_bytes_are_kept) {
    Error error;
    Model *model = model_synthetic(4, 1);
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    Blob *blob = blob_of_bytes(packed, size);
    Model *unpacked = blob_model(blob, &error);
    ASSERT_OK(unpacked);
    ck_assert(model_packed(unpacked, &size) == blob_bytes(blob).data &&
              hash_equal(model_hash(unpacked), model_hash(model)));
    blob_release(blob);

    Buffer spoiled = {0};
    buffer_put(&spoiled, model_packed(unpacked, &size), size);
    spoiled.data[size / 2] = 0x80;
    blob = blob_of_bytes(spoiled.data, size);
    ASSERT_FAILS(blob_model(blob, &error), ERROR_INPUT, "out of range");
    ck_assert(memcmp(blob_bytes(blob).data, spoiled.data, size) == 0);
    blob_release(blob);
    buffer_free(&spoiled);
    model_release(unpacked);
    model_release(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_size_comes_back_in_pieces_of_any_size, 0, COUNT_OF(SIZES));
    tcase_add_test(tests, a_close_base_saves_much_and_an_unrelated_one_costs_nothing);
    tcase_add_test(tests, repeats_are_found_where_there_are_any);
    tcase_add_test(tests, readers_at_different_places_share_one_encoding);
    tcase_add_test(tests, each_fault_is_named);
    tcase_add_test(tests, no_flipped_bit_gives_other_bytes);
    tcase_add_test(tests, weights_are_unpacked_in_place_and_other_bytes_are_kept);
}
