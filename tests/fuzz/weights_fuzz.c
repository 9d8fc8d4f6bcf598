// Quantised weights: safetensors files, and the packed form that workers get.
#include <math.h>

#include "net/files/weight_file.h"
#include "net/model.h"
#include "tests/fuzz/support/tensors.h"

enum { WHOLE_FILE, SHORT_FILE, SHORT_PACKED, PARSERS };
enum { PACKED_HEADER = 128 };

// Whatever passes the checks must play: the limits on values promise that no float overflows.
static void check_model(const Model *model) {
    Board board = board_start();
    Prediction prediction;
    model_evaluate(model, kernels_builtin(), &board, 1, &prediction);
    REQUIRE(fabsf(prediction.value) <= 1);
    for (uint64_t moves = board_moves(board, model_board_size(model)); moves; moves &= moves - 1)
        REQUIRE(isfinite(prediction.logits[bits_first(moves)]));
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    Buffer bytes = {0};
    if (parser == SHORT_FILE) {
        tensors_expand(input, &bytes);
    } else if (parser == SHORT_PACKED && input.left > 4 + PACKED_HEADER) {
        size_t size = reader_u32(&input) % MAX_EXPANDED_BYTES;
        buffer_put(&bytes, reader_take(&input, PACKED_HEADER), PACKED_HEADER);
        put_repeated(&bytes, input, size);
    } else {
        buffer_put(&bytes, input.data, input.left);
    }
    Error error = {0};
    Model *model = parser == SHORT_PACKED
                       ? model_unpack(bytes.data, bytes.size, &error)
                       : weight_file_read(fuzz_file(buffer_reader(&bytes)), NULL, &error);
    if (accepted(model, &error)) {
        check_model(model);
        size_t size;
        const uint8_t *packed = model_packed(model, &size);
        REQUIRE(parser != SHORT_PACKED ||
                same_bytes(reader_of(packed, size), buffer_reader(&bytes)));
    }
    model_release(model);
    buffer_free(&bytes);
}

// With weights of zero, which need no pattern and so keep their checksum.
static void seed_kind(const char *name) {
    Error error;
    NetKind kind;
    require_ok(kind_parse(name, 4, &kind, &error), &error);
    Model *model = model_seal(model_blank(kind), &error);
    Path path = path_format("%s/weights", fuzz_folder());
    require_ok(model && weight_file_write(path.text, model, NULL, &error), &error);
    tensors_seed(SHORT_FILE, path.text);

    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    Buffer input = {0};
    buffer_put_u32(&input, (uint32_t)(size - PACKED_HEADER));
    buffer_put(&input, packed, PACKED_HEADER + 4);
    seed_add(SHORT_PACKED, input.data, input.size);
    buffer_free(&input);
    model_release(model);
}

static void seed(void) {
    seed_kind("pattern");
    seed_kind("pattern2");
    seed_kind("resnet:1x16");
    seed_add(WHOLE_FILE, "\x02\0\0\0\0\0\0\0{}", 10);
}

const FuzzTarget TARGET = {parse, seed, TENSOR_WORDS "|pattern|resnet:|\"I8\"|\"I32\"", 3000};
