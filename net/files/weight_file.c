#include "net/files/weight_file.h"

#include <string.h>

#include "base/file.h"
#include "net/files/safetensors.h"
#include "net/model.h"

static const char FORMAT[] = "flipfarm";
static const char FORMAT_VERSION[] = "1";

static void put(FILE *stream, Hasher *hasher, const void *data, size_t size) {
    fwrite(data, 1, size, stream);
    hasher_add(hasher, data, size);
}

bool weight_file_write(const char *path, const Model *model, Hash *file_hash, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    Hasher hasher = hasher_start();
    KindName kind = kind_name(model_kind(model));
    char board_size[] = {(char)('0' + model_board_size(model)), 0};
    HashText checksum = hash_text(model_hash(model));
    const Note notes[] = {{"format", FORMAT},          {"format_version", FORMAT_VERSION},
                          {"architecture", kind.text}, {"board_size", board_size},
                          {"checksum", checksum.text}, {0}};
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    Buffer header = {0};
    safetensors_put_header(notes, tensors, count, &header);
    put(file.stream, &hasher, header.data, header.size);
    buffer_free(&header);
    for (int i = 0; i < count; i++)
        put(file.stream, &hasher, tensors[i].data, tensor_bytes(&tensors[i]));
    if (file_hash)
        *file_hash = hasher_finish(hasher);
    return atomic_file_commit(&file, error);
}

static Model *blank_for(const Safetensors *file, Error *error) {
    const char *version = safetensors_note(file, "format_version");
    const char *board_size = safetensors_note(file, "board_size");
    if (strcmp(safetensors_note(file, "format"), FORMAT) != 0) {
        error_set(error, ERROR_INPUT,
                  "a safetensors file, but not flipfarm weights; `flipfarm import` makes them from "
                  "a resnet's floats");
    } else if (strcmp(version, FORMAT_VERSION) != 0) {
        error_set(error, ERROR_INPUT,
                  "the weights have format version \"%.20s\", but this program reads version %s; "
                  "upgrade flipfarm",
                  version, FORMAT_VERSION);
    } else if (strlen(board_size) != 1 || !size_is_valid(board_size[0] - '0')) {
        error_set(error, ERROR_INPUT, "the board size \"%.20s\" is not 4, 6 or 8", board_size);
    } else {
        NetKind kind;
        if (kind_parse(safetensors_note(file, "architecture"), board_size[0] - '0', &kind, error))
            return model_blank(kind);
    }
    return NULL;
}

static Model *read_model(const Safetensors *file, Error *error) {
    Model *model = blank_for(file, error);
    if (!model)
        return NULL;
    int count;
    const Tensor *tensors = model_tensors(model, &count);
    bool ok = true;
    size_t used = 0;
    for (int i = 0; ok && i < count; i++) {
        ok = safetensors_read(file, &tensors[i], error);
        used += tensor_bytes(&tensors[i]);
    }
    if (ok && used != file->data.left)
        ok = error_set(error, ERROR_INPUT, "the file holds more than this net's tensors");
    if (ok && !(model = model_seal(model, error)))
        return NULL;
    if (ok && strcmp(safetensors_note(file, "checksum"), hash_text(model_hash(model)).text) != 0)
        ok = error_set(error, ERROR_INPUT, "the weights are damaged: their checksum is wrong");
    if (ok)
        return model;
    model_release(model);
    return NULL;
}

Model *weight_file_parse(const void *data, size_t size, Error *error) {
    Safetensors file;
    if (!safetensors_open(data, size, &file, error))
        return NULL;
    Model *model = read_model(&file, error);
    safetensors_close(&file);
    return model;
}

Model *weight_file_read(const char *path, Hash *file_hash, Error *error) {
    Buffer contents = {0};
    Model *model = NULL;
    if (file_read_checked(path, MAX_MODEL_BYTES, safetensors_check_start, &contents, error)) {
        model = weight_file_parse(contents.data, contents.size, error);
        if (!model)
            error_prefix(error, "%s", path);
        else if (file_hash)
            *file_hash = hash_of(contents.data, contents.size);
    }
    buffer_free(&contents);
    return model;
}
