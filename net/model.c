// The packed form is a header of ALIGNMENT bytes (magic, version, board size, architecture's name)
// and then each tensor, padded to a multiple of ALIGNMENT.
#include "net/model.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "net/architecture.h"
#include "net/arithmetic.h"

enum { ALIGNMENT = 128, MAGIC = 0x4e4e4646, PACKED_VERSION = 1 };

static const float MAX_SCALE = 1000;

struct Model {
    atomic_int references;
    const Architecture *architecture;
    int board_size;
    Tensor tensors[MAX_TENSORS];
    int tensor_count;
    uint8_t *packed;
    size_t size;
    Hash hash;
    void *net;
};

size_t tensor_count(const Tensor *tensor) {
    size_t count = 1;
    for (int i = 0; i < MAX_RANK && tensor->shape[i]; i++)
        count *= (size_t)tensor->shape[i];
    return count;
}

size_t tensor_bytes(const Tensor *tensor) {
    return tensor_count(tensor) * (tensor->type == TENSOR_I8 ? 1 : 4);
}

const Architecture *architecture_find(const char *name, Error *error) {
    if (strcmp(name, PATTERN_ARCHITECTURE.name) == 0)
        return &PATTERN_ARCHITECTURE;
    error_set(error, ERROR_INPUT, "unknown kind of net \"%.40s\"; this version has: %s", name,
              PATTERN_ARCHITECTURE.name);
    return NULL;
}

static size_t padded_bytes(const Tensor *tensor) {
    return (tensor_bytes(tensor) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

Model *model_blank(const Architecture *architecture, int board_size) {
    Model *model = memory_new(1, sizeof *model);
    atomic_init(&model->references, 1);
    model->architecture = architecture;
    model->board_size = board_size;
    model->tensor_count = architecture->describe(board_size, model->tensors);
    model->size = ALIGNMENT;
    for (int i = 0; i < model->tensor_count; i++)
        model->size += padded_bytes(&model->tensors[i]);
    model->packed = memory_new_table(model->size, 1);

    Buffer header = {0};
    buffer_put_u32(&header, MAGIC);
    buffer_put_u32(&header, PACKED_VERSION);
    buffer_put_u32(&header, (uint32_t)board_size);
    buffer_put_string(&header, architecture->name);
    memcpy(model->packed, header.data, header.size);
    buffer_free(&header);

    uint8_t *next = model->packed + ALIGNMENT;
    for (int i = 0; i < model->tensor_count; i++) {
        model->tensors[i].data = next;
        next += padded_bytes(&model->tensors[i]);
    }
    return model;
}

static bool tensor_is_valid(const Tensor *tensor) {
    size_t count = tensor_count(tensor);
    if (tensor->type == TENSOR_I8)
        return !memchr(tensor->data, INT8_MIN, count);
    const int32_t *biases = tensor->data;
    const float *scales = tensor->data;
    for (size_t i = 0; i < count; i++) {
        bool valid = tensor->type == TENSOR_I32 ? biases[i] >= -MAX_BIAS && biases[i] <= MAX_BIAS
                                                : scales[i] >= 0 && scales[i] <= MAX_SCALE;
        if (!valid)
            return false;
    }
    return true;
}

Model *model_seal(Model *model, Error *error) {
    for (int i = 0; i < model->tensor_count; i++) {
        if (!tensor_is_valid(&model->tensors[i])) {
            error_set(error, ERROR_INPUT, "tensor %s holds NaN or a value out of range",
                      model->tensors[i].name);
            model_release(model);
            return NULL;
        }
    }
    model->hash = hash_of(model->packed, model->size);
    model->net = model->architecture->open(model->board_size, model->tensors);
    return model;
}

Model *model_unpack(const void *data, size_t size, Error *error) {
    Reader reader = reader_of(data, size);
    uint32_t magic = reader_u32(&reader);
    uint32_t version = reader_u32(&reader);
    int board_size = (int)reader_u32(&reader);
    char name[64];
    reader_string(&reader, name, sizeof name);
    if (reader.failed || magic != MAGIC || version != PACKED_VERSION ||
        !size_is_valid(board_size)) {
        error_set(error, ERROR_INPUT, "these are not packed weights of version %d", PACKED_VERSION);
        return NULL;
    }
    const Architecture *architecture = architecture_find(name, error);
    if (!architecture)
        return NULL;
    Model *model = model_blank(architecture, board_size);
    if (size != model->size) {
        error_set(error, ERROR_INPUT, "packed weights have %zu bytes, not %zu", size, model->size);
        model_release(model);
        return NULL;
    }
    memcpy(model->packed, data, size);
    return model_seal(model, error);
}

Model *model_synthetic(int board_size, uint64_t seed) {
    Model *model = model_blank(&PATTERN_ARCHITECTURE, board_size);
    Random random = random_stream(seed, 0, 0);
    for (const Tensor *tensor = model->tensors; tensor < model->tensors + model->tensor_count;
         tensor++) {
        for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
            int draw = (int)random_below(&random, 63) - 31;
            if (tensor->type == TENSOR_I8)
                ((int8_t *)tensor->data)[i] = (int8_t)draw;
            else if (tensor->type == TENSOR_I32)
                ((int32_t *)tensor->data)[i] = 32 * draw;
            else
                ((float *)tensor->data)[i] = (float)(draw + 64) * 0x1p-20F;
        }
    }
    Error error;
    return model_seal(model, &error);
}

const uint8_t *model_packed(const Model *model, size_t *size) {
    *size = model->size;
    return model->packed;
}

const Tensor *model_tensors(const Model *model, int *count) {
    if (count)
        *count = model->tensor_count;
    return model->tensors;
}

Hash model_hash(const Model *model) {
    return model->hash;
}

int model_board_size(const Model *model) {
    return model->board_size;
}

const Architecture *model_architecture(const Model *model) {
    return model->architecture;
}

Model *model_retain(Model *model) {
    if (model)
        atomic_fetch_add(&model->references, 1);
    return model;
}

void model_release(Model *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    if (model->net)
        model->architecture->close(model->net);
    free(model->packed);
    free(model);
}

void model_evaluate(const Model *model, const Kernels *kernels, const Board *boards, int count,
                    Prediction *predictions) {
    model->architecture->evaluate(model->net, kernels, boards, count, predictions);
}
