// A safetensors file is a 64-bit header length, a JSON header, and the tensors' bytes.
#include "net/weight_file.h"

#include <cJSON.h>
#include <string.h>

#include "base/file.h"
#include "net/architecture.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

static const char FORMAT[] = "flipfarm";
static const char FORMAT_VERSION[] = "1";
static const char *const TYPE_NAMES[] = {"I8", "I32", "F32"};

static int tensor_rank(const Tensor *tensor) {
    int rank = 0;
    while (rank < MAX_RANK && tensor->shape[rank])
        rank++;
    return rank;
}

static char *header_text(const Model *model) {
    cJSON *header = cJSON_CreateObject();
    cJSON *metadata = cJSON_AddObjectToObject(header, "__metadata__");
    char board_size[] = {(char)('0' + model_board_size(model)), 0};
    cJSON_AddStringToObject(metadata, "format", FORMAT);
    cJSON_AddStringToObject(metadata, "format_version", FORMAT_VERSION);
    cJSON_AddStringToObject(metadata, "architecture", model_architecture(model)->name);
    cJSON_AddStringToObject(metadata, "board_size", board_size);
    cJSON_AddStringToObject(metadata, "checksum", hash_text(model_hash(model)).text);
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    int span[2] = {0, 0};
    for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        cJSON *entry = cJSON_AddObjectToObject(header, tensor->name);
        span[0] = span[1];
        span[1] += (int)tensor_bytes(tensor);
        cJSON_AddStringToObject(entry, "dtype", TYPE_NAMES[tensor->type]);
        cJSON_AddItemToObject(entry, "shape",
                              cJSON_CreateIntArray(tensor->shape, tensor_rank(tensor)));
        cJSON_AddItemToObject(entry, "data_offsets", cJSON_CreateIntArray(span, 2));
    }
    char *text = cJSON_PrintUnformatted(header);
    cJSON_Delete(header);
    return text;
}

static void put(FILE *stream, Hasher *hasher, const void *data, size_t size) {
    fwrite(data, 1, size, stream);
    hasher_add(hasher, data, size);
}

bool weight_file_write(const char *path, const Model *model, Hash *file_hash, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    Hasher hasher = hasher_start();
    char *header = header_text(model);
    size_t length = strlen(header);
    uint64_t padded = (length + 7) / 8 * 8;
    put(file.stream, &hasher, &padded, sizeof padded);
    put(file.stream, &hasher, header, length);
    put(file.stream, &hasher, "       ", padded - length);
    cJSON_free(header);
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    for (int i = 0; i < count; i++)
        put(file.stream, &hasher, tensors[i].data, tensor_bytes(&tensors[i]));
    if (file_hash)
        *file_hash = hasher_finish(hasher);
    return atomic_file_commit(&file, error);
}

static const char *text_of(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : "";
}

// NaN if it is missing or not a number.
static double number_of(const cJSON *object, const char *key, int place) {
    return cJSON_GetNumberValue(
        cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(object, key), place));
}

static bool read_tensor(const cJSON *header, Reader data, const Tensor *tensor, Error *error) {
    const cJSON *entry = cJSON_GetObjectItemCaseSensitive(header, tensor->name);
    if (!entry)
        return error_set(error, ERROR_INPUT, "tensor %s is missing", tensor->name);
    int rank = tensor_rank(tensor);
    bool fits = strcmp(text_of(entry, "dtype"), TYPE_NAMES[tensor->type]) == 0 &&
                cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(entry, "shape")) == rank;
    for (int i = 0; i < rank; i++)
        fits = fits && number_of(entry, "shape", i) == tensor->shape[i];
    double begin = number_of(entry, "data_offsets", 0);
    double end = number_of(entry, "data_offsets", 1);
    if (!fits || !(begin >= 0) || end - begin != (double)tensor_bytes(tensor))
        return error_set(error, ERROR_INPUT, "tensor %s has the wrong type or shape for this net",
                         tensor->name);
    if (end > (double)data.left)
        return error_set(error, ERROR_INPUT, "the file is cut short in tensor %s; copy it again",
                         tensor->name);
    memcpy(tensor->data, data.data + (size_t)begin, tensor_bytes(tensor));
    return true;
}

static Model *blank_for(const cJSON *metadata, Error *error) {
    const char *version = text_of(metadata, "format_version");
    const char *board_size = text_of(metadata, "board_size");
    if (strcmp(text_of(metadata, "format"), FORMAT) != 0) {
        error_set(error, ERROR_INPUT, "a safetensors file, but not flipfarm weights");
    } else if (strcmp(version, FORMAT_VERSION) != 0) {
        error_set(error, ERROR_INPUT,
                  "the weights have format version \"%.20s\", but this program reads version %s; "
                  "upgrade flipfarm",
                  version, FORMAT_VERSION);
    } else if (strlen(board_size) != 1 || !size_is_valid(board_size[0] - '0')) {
        error_set(error, ERROR_INPUT, "the board size \"%.20s\" is not 4, 6 or 8", board_size);
    } else {
        const Architecture *kind = architecture_find(text_of(metadata, "architecture"), error);
        return kind ? model_blank(kind, board_size[0] - '0') : NULL;
    }
    return NULL;
}

static Model *read_model(const cJSON *header, Reader data, Error *error) {
    const cJSON *metadata = cJSON_GetObjectItemCaseSensitive(header, "__metadata__");
    Model *model = blank_for(metadata, error);
    if (!model)
        return NULL;
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    bool ok = true;
    size_t used = 0;
    for (int i = 0; ok && i < count; i++) {
        ok = read_tensor(header, data, &tensors[i], error);
        used += tensor_bytes(&tensors[i]);
    }
    if (ok && used != data.left)
        ok = error_set(error, ERROR_INPUT, "the file holds more than this net's tensors");
    if (ok && !(model = model_seal(model, error)))
        return NULL;
    if (ok && strcmp(text_of(metadata, "checksum"), hash_text(model_hash(model)).text) != 0)
        ok = error_set(error, ERROR_INPUT, "the weights are damaged: their checksum is wrong");
    if (ok)
        return model;
    model_release(model);
    return NULL;
}

Model *weight_file_parse(const void *data, size_t size, Error *error) {
    Reader reader = reader_of(data, size);
    uint64_t length = reader_u64(&reader);
    bool plausible = length <= MAX_HEADER_BYTES && reader.left > 0 && reader.data[0] == '{';
    const uint8_t *text = plausible ? reader_take(&reader, length) : NULL;
    if (plausible && !text) {
        error_set(error, ERROR_INPUT, "the file is cut short in its header; copy it again");
        return NULL;
    }
    cJSON *header = text ? cJSON_ParseWithLength((const char *)text, length) : NULL;
    if (!header) {
        error_set(error, ERROR_INPUT, "not flipfarm weights: it has no safetensors header");
        return NULL;
    }
    Model *model = read_model(header, reader, error);
    cJSON_Delete(header);
    return model;
}

Model *weight_file_read(const char *path, Hash *file_hash, Error *error) {
    Buffer contents = {0};
    Model *model = NULL;
    if (file_read(path, MAX_MODEL_BYTES, &contents, error)) {
        model = weight_file_parse(contents.data, contents.size, error);
        if (!model)
            error_prefix(error, "%s", path);
        else if (file_hash)
            *file_hash = hash_of(contents.data, contents.size);
    }
    buffer_free(&contents);
    return model;
}
