#include <math.h>
#include <string.h>

#include "base/file.h"
#include "net/files/weight_file.h"
#include "net/model.h"
#include "tests/support/suite.h"

static Buffer good_file(void) {
    Error error;
    Model *model = model_synthetic(4, 1);
    const char *path = scratch_path("net.safetensors");
    Hash written, read;
    ASSERT_OK(weight_file_write(path, model, &written, &error));
    Model *again = weight_file_read(path, &read, &error);
    ASSERT_OK(again);
    ck_assert(hash_equal(model_hash(model), model_hash(again)));
    Buffer bytes = {0};
    ASSERT_OK(file_read(path, SIZE_MAX, &bytes, &error));
    ck_assert(hash_equal(written, hash_of(bytes.data, bytes.size)) && hash_equal(written, read));
    model_release(again);
    model_release(model);
    return bytes;
}

static const struct {
    const char *old, *new, *message;
} EDITS[] = {
    {"\"flipfarm\"", "\"pt\"      ", "not flipfarm weights"},
    {"version\":\"1", "version\":\"9", "format version \"9\""},
    {"\"pattern\"", "\"lattice\"", "unknown kind of net \"lattice\""},
    {"\"pattern\"", "\"resnet\" ", "stem.weight is missing"},
    {"size\":\"4", "size\":\"5", "is not 4, 6 or 8"},
    {"size\":\"4", "size\":\"6", "wrong type or shape"},
    {"\"I32\"", "\"F32\"", "hidden.bias has the wrong type"},
    {"head.bias", "head.boas", "head.bias is missing"},
    {"{\"__", "[\"__", "no safetensors header"},
};

START_TEST(a_foreign_header_is_refused_with_its_cause) {
    Buffer bytes = good_file();
    size_t length = strlen(EDITS[_i].old);
    memcpy(memmem(bytes.data, bytes.size, EDITS[_i].old, length), EDITS[_i].new, length);
    Error error;
    ASSERT_FAILS(weight_file_parse(bytes.data, bytes.size, &error), ERROR_INPUT, EDITS[_i].message);
    buffer_free(&bytes);
}
END_TEST

START_TEST(cut_changed_and_padded_files_are_refused) {
    Buffer bytes = good_file();
    Error error;
    ASSERT_FAILS(weight_file_parse(bytes.data, 0, &error), ERROR_INPUT, "no safetensors header");
    for (size_t size = 9; size < bytes.size; size = size * 3 + 1)
        ASSERT_FAILS(weight_file_parse(bytes.data, size, &error), ERROR_INPUT, "cut short");
    ASSERT_FAILS(weight_file_parse(bytes.data, bytes.size + 1, &error), ERROR_INPUT, "holds more");
    bytes.data[bytes.size / 2] ^= 1;
    ASSERT_FAILS(weight_file_parse(bytes.data, bytes.size, &error), ERROR_INPUT, "checksum");
    bytes.data[bytes.size / 2] = 0x80;
    ASSERT_FAILS(weight_file_parse(bytes.data, bytes.size, &error), ERROR_INPUT, "out of range");
    bytes.data[bytes.size / 2] = 0;
    memcpy(bytes.data + bytes.size - sizeof(float), &(float){NAN}, sizeof(float));
    ASSERT_FAILS(weight_file_parse(bytes.data, bytes.size, &error), ERROR_INPUT,
                 "head.scale holds NaN");
    buffer_free(&bytes);
}
END_TEST

START_TEST(the_packed_form_gives_the_same_model_or_an_error) {
    Model *model = model_synthetic(4, 1);
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    Error error;
    Model *again = model_unpack(packed, size, &error);
    ASSERT_OK(again);
    ck_assert(hash_equal(model_hash(again), hash_of(packed, size)));
    ASSERT_FAILS(model_unpack(packed, size - 1, &error), ERROR_INPUT, "bytes");
    ASSERT_FAILS(model_unpack(packed + 1, size - 1, &error), ERROR_INPUT, "not packed weights");
    model_release(again);
    model_release(model);
}
END_TEST

// The last tensor of a pattern net is its scales.
START_TEST(a_pattern_net_has_scales_up_to_1000) {
    Model *model = model_synthetic(4, 1);
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    const Tensor *scales = &tensors[count - 1];
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    Buffer bytes = {0};
    buffer_put(&bytes, packed, size);
    uint8_t *scale = bytes.data + ((const uint8_t *)scales->data - packed);
    Error error;
    memcpy(scale, &(float){1000}, sizeof(float));
    Model *largest = model_unpack(bytes.data, size, &error);
    ASSERT_OK(largest);
    const float refused[] = {nextafterf(1000, INFINITY), -1};
    for (size_t i = 0; i < 2; i++) {
        memcpy(scale, &refused[i], sizeof(float));
        ASSERT_FAILS(model_unpack(bytes.data, size, &error), ERROR_INPUT,
                     "head.scale holds NaN or a value out of range");
    }
    model_release(largest);
    model_release(model);
    buffer_free(&bytes);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_foreign_header_is_refused_with_its_cause, 0,
                        sizeof EDITS / sizeof EDITS[0]);
    tcase_add_test(tests, cut_changed_and_padded_files_are_refused);
    tcase_add_test(tests, the_packed_form_gives_the_same_model_or_an_error);
    tcase_add_test(tests, a_pattern_net_has_scales_up_to_1000);
}
