// Weights in floats: the resnet file of `import` and of outside trainers, and trainer.state.
#include <math.h>

#include "net/architecture/tensor.h"
#include "net/files/float_file.h"
#include "net/resnet/layers.h"
#include "tests/fuzz/support/tensors.h"

enum { FLOATS, STATE, PARSERS };
enum { STATE_HEADER = 40 };

static const NetKind KIND = {NET_RESNET, 4, 1, 16};

static Trainer *trainer; // made once, since that takes far longer than a load

static void parse_floats(Reader input) {
    Buffer bytes = {0};
    tensors_expand(input, &bytes);
    FloatFile file;
    Error error = {0};
    if (accepted(float_file_read(fuzz_file(buffer_reader(&bytes)), &file, &error), &error)) {
        REQUIRE(file.count == layers_of(file.kind).floats);
        for (size_t i = 0; i < file.count; i++)
            REQUIRE(fabsf(file.weights[i]) <= MAX_REAL);
    } else {
        REQUIRE(!file.weights);
    }
    free(file.weights);
    buffer_free(&bytes);
}

// The size of the floats, the header, and a pattern for the floats. The checksum is added here.
static void parse_state(Reader input) {
    if (input.left < 4 + STATE_HEADER)
        return;
    size_t size = reader_u32(&input) % MAX_EXPANDED_BYTES;
    Buffer bytes = {0};
    buffer_put(&bytes, reader_take(&input, STATE_HEADER), STATE_HEADER);
    put_repeated(&bytes, input, size);
    Hash checksum = hash_of(bytes.data, bytes.size);
    buffer_put(&bytes, checksum.bytes, HASH_SIZE);
    uint32_t label;
    Error error = {0};
    if (accepted(trainer_load(trainer, fuzz_file(buffer_reader(&bytes)), &label, &error), &error))
        REQUIRE(same_bytes(reader_of(trainer_weights(trainer), sizeof(float)),
                           reader_of(bytes.data + STATE_HEADER, sizeof(float))));
    buffer_free(&bytes);
}

static void parse(Reader input) {
    if (reader_u8(&input) % PARSERS == FLOATS)
        parse_floats(input);
    else
        parse_state(input);
}

// The same tensors in another width of float, over the same data.
static void seed_width(const char *type, int bytes) {
    Layers layers = layers_of(KIND);
    Buffer input = {0};
    buffer_put_u32(&input, (uint32_t)(8 * layers.floats));
    buffer_printf(&input, "{\"__metadata__\":{\"policy_loss\":\"0.5\"},\"state.step\":{}");
    for (const Layer *layer = layers.all; layer < layers.all + layers.count; layer++) {
        int count = layer->outputs * layer->inputs * layer->kernel * layer->kernel;
        buffer_printf(&input,
                      ",\"module.%s.weight\":{\"dtype\":\"%s\",\"shape\":[%d,%d,%d,%d],"
                      "\"data_offsets\":[0,%d]},\"%s.bias\":{\"dtype\":\"%s\",\"shape\":[%d],"
                      "\"data_offsets\":[0,%d]}",
                      layer->name, type, layer->outputs, layer->inputs, layer->kernel,
                      layer->kernel, bytes * count, layer->name, type, layer->outputs,
                      bytes * layer->outputs);
    }
    buffer_put(&input, "}\0\x01\x3c", 4);
    seed_add(FLOATS, input.data, input.size);
    buffer_free(&input);
}

static void seed(void) {
    Error error;
    trainer = trainer_new(KIND, 1, 1, &error);
    Path path = path_format("%s/floats", fuzz_folder());
    require_ok(trainer && float_file_write(path.text, KIND, trainer_weights(trainer), &error),
               &error);
    tensors_seed(FLOATS, path.text);
    seed_width("F16", 2);
    seed_width("BF16", 2);
    seed_width("F64", 8);

    Buffer state = {0}, input = {0};
    require_ok(trainer_save(trainer, path.text, 1, &error), &error);
    require_ok(file_read(path.text, MAX_EXPANDED_BYTES, &state, &error), &error);
    buffer_put_u32(&input, (uint32_t)(state.size - STATE_HEADER - HASH_SIZE));
    buffer_put(&input, state.data, STATE_HEADER + sizeof(float));
    seed_add(STATE, input.data, input.size);
    buffer_free(&state);
    buffer_free(&input);
}

const FuzzTarget TARGET = {parse, seed, TENSOR_WORDS "|_orig_mod.|state.|flipfarm|\"F16\"", 3000};
