// The packed form is a header of ALIGNMENT bytes (magic, version, board size, the kind's name)
// and then each tensor, padded to a multiple of ALIGNMENT.
#include "net/model.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "net/kernels/arithmetic.h"
#include "net/pattern/play.h"
#include "net/resnet/play.h"

enum { ALIGNMENT = 128, MAGIC = 0x4e4e4646, PACKED_VERSION = 1 };

static const float MAX_PATTERN_SCALE = 1000;

struct Model {
    atomic_int references;
    NetKind kind;
    Tensor tensors[MAX_TENSORS];
    int tensor_count;
    uint8_t *packed;
    size_t size;
    Hash hash;
    void *net;
};

static const Architecture *architecture_of(NetKind kind) {
    return kind_is_resnet(kind) ? &RESNET_ARCHITECTURE : &PATTERN_ARCHITECTURE;
}

static size_t padded_bytes(const Tensor *tensor) {
    return (tensor_bytes(tensor) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

// It has no bytes yet.
static Model *model_describe(NetKind kind) {
    Model *model = memory_new(1, sizeof *model);
    atomic_init(&model->references, 1);
    model->kind = kind;
    model->tensor_count = architecture_of(kind)->describe(kind, model->tensors);
    model->size = ALIGNMENT;
    for (int i = 0; i < model->tensor_count; i++)
        model->size += padded_bytes(&model->tensors[i]);
    return model;
}

static void model_place(Model *model, uint8_t *packed) {
    model->packed = packed;
    uint8_t *next = packed + ALIGNMENT;
    for (int i = 0; i < model->tensor_count; i++) {
        model->tensors[i].data = next;
        next += padded_bytes(&model->tensors[i]);
    }
}

Model *model_blank(NetKind kind) {
    Model *model = model_describe(kind);
    model_place(model, memory_new_table(model->size, 1));

    Buffer header = {0};
    buffer_put_u32(&header, MAGIC);
    buffer_put_u32(&header, PACKED_VERSION);
    buffer_put_u32(&header, (uint32_t)kind.size);
    buffer_put_string(&header, kind_name(kind).text);
    memcpy(model->packed, header.data, header.size);
    buffer_free(&header);
    return model;
}

static bool tensor_is_valid(const Tensor *tensor, float most) {
    size_t count = tensor_count(tensor);
    if (tensor->type == TENSOR_I8)
        return !memchr(tensor->data, INT8_MIN, count);
    const int32_t *biases = tensor->data;
    const float *floats = tensor->data;
    float least = tensor->type == TENSOR_SCALES ? 0 : -most;
    for (size_t i = 0; i < count; i++) {
        bool valid = tensor->type == TENSOR_I32 ? biases[i] >= -MAX_BIAS && biases[i] <= MAX_BIAS
                                                : floats[i] >= least && floats[i] <= most;
        if (!valid)
            return false;
    }
    return true;
}

static bool model_open(Model *model, Error *error) {
    float most = kind_is_resnet(model->kind) ? MAX_REAL : MAX_PATTERN_SCALE;
    for (int i = 0; i < model->tensor_count; i++)
        if (!tensor_is_valid(&model->tensors[i], most))
            return error_set(error, ERROR_INPUT, "tensor %s holds NaN or a value out of range",
                             model->tensors[i].name);
    model->net = architecture_of(model->kind)->open(model->kind, model->tensors);
    return true;
}

Model *model_seal(Model *model, Error *error) {
    if (!model_open(model, error)) {
        model_release(model);
        return NULL;
    }
    model->hash = hash_of(model->packed, model->size);
    return model;
}

static Model *model_describe_packed(const void *data, size_t size, Error *error) {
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
    NetKind kind;
    if (!kind_parse(name, board_size, &kind, error))
        return NULL;
    Model *model = model_describe(kind);
    if (size != model->size) {
        error_set(error, ERROR_INPUT, "packed weights have %zu bytes, not %zu", size, model->size);
        model_release(model);
        return NULL;
    }
    return model;
}

Model *model_unpack(const void *data, size_t size, Error *error) {
    Model *model = model_describe_packed(data, size, error);
    if (!model)
        return NULL;
    model_place(model, memcpy(memory_new_table(size, 1), data, size));
    return model_seal(model, error);
}

Model *model_adopt(uint8_t *packed, size_t size, Hash hash, Error *error) {
    Model *model = model_describe_packed(packed, size, error);
    if (!model)
        return NULL;
    model_place(model, packed);
    model->hash = hash;
    if (model_open(model, error))
        return model;
    model->packed = NULL;
    model_release(model);
    return NULL;
}

Model *model_synthetic(int board_size, uint64_t seed) {
    return model_synthetic_of((NetKind){NET_PATTERN, board_size, 0, 0}, seed);
}

Model *model_synthetic_of(NetKind kind, uint64_t seed) {
    Model *model = model_blank(kind);
    Random random = random_stream(seed, 0, 0);
    for (const Tensor *tensor = model->tensors; tensor < model->tensors + model->tensor_count;
         tensor++) {
        for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
            int draw = (int)random_below(&random, 63) - 31;
            if (tensor->type == TENSOR_I8)
                ((int8_t *)tensor->data)[i] = (int8_t)draw;
            else if (tensor->type == TENSOR_I32)
                ((int32_t *)tensor->data)[i] = 32 * draw;
            else if (tensor->type == TENSOR_SCALES)
                ((float *)tensor->data)[i] = (float)(draw + 64) / 64 * tensor->typical;
            else
                ((float *)tensor->data)[i] = (float)draw / 31 * tensor->typical;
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
    return model->kind.size;
}

NetKind model_kind(const Model *model) {
    return model->kind;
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
        architecture_of(model->kind)->close(model->net);
    memory_free_table(model->packed);
    free(model);
}

void model_evaluate(const Model *model, const Kernels *kernels, const Board *boards, int count,
                    Prediction *predictions) {
    architecture_of(model->kind)->evaluate(model->net, kernels, boards, count, predictions);
}

Evaluator model_evaluator(const Model *model, const Kernels *kernels) {
    return (Evaluator){architecture_of(model->kind)->assess, model->net, kernels, model->kind.size};
}
