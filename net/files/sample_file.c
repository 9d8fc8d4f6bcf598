#include "net/files/sample_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "net/resnet/layers.h"

enum { SAMPLE_POLICY, SAMPLE_VALUE, SAMPLE_PLANES, SAMPLE_TENSORS };
enum { OWN_NOTES = 3, MOST_NOTES = 8 };

static void put_header(FILE *stream, int size, int count, const Note *notes) {
    const Tensor tensors[SAMPLE_TENSORS] = {
        {"policy", TENSOR_REALS, {count, size * size}, 0, NULL},
        {"value", TENSOR_REALS, {count}, 0, NULL},
        {"planes", TENSOR_U8, {count, PLANES, size, size}, 0, NULL},
    };
    char side[] = {(char)('0' + size), 0};
    Note all[OWN_NOTES + MOST_NOTES + 1] = {
        {"format", "flipfarm-samples"}, {"format_version", "1"}, {"board_size", side}};
    for (int i = 0; i < MOST_NOTES && notes[i].key; i++)
        all[OWN_NOTES + i] = notes[i];
    Buffer header = {0};
    safetensors_put_header(all, tensors, SAMPLE_TENSORS, &header);
    fwrite(header.data, 1, header.size, stream);
    buffer_free(&header);
}

static void put_sample(FILE *stream, int tensor, int size, const Example *example) {
    int cells = size * size;
    if (tensor == SAMPLE_VALUE) {
        fwrite(&example->value, sizeof(float), 1, stream);
    } else if (tensor == SAMPLE_POLICY) {
        float policy[SQUARES];
        for (int cell = 0; cell < cells; cell++)
            policy[cell] = example->policy[cell_square(cell, size)];
        fwrite(policy, sizeof(float), (size_t)cells, stream);
    } else {
        uint64_t planes[PLANES];
        uint8_t bytes[PLANES * SQUARES];
        board_planes(example->board, size, planes);
        for (int cell = 0; cell < cells; cell++)
            for (int plane = 0; plane < PLANES; plane++)
                bytes[plane * cells + cell] = planes[plane] >> cell_square(cell, size) & 1;
        fwrite(bytes, PLANES, (size_t)cells, stream);
    }
}

bool sample_file_write(const char *path, int size, const Batch *samples, const Note *notes,
                       const atomic_bool *stop, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    put_header(file.stream, size, samples->count, notes);
    for (int tensor = 0; tensor < SAMPLE_TENSORS; tensor++) {
        for (int i = 0; i < samples->count && !ferror(file.stream); i++) {
            if (!keep_going(stop, error)) {
                atomic_file_discard(&file);
                return false;
            }
            Example example;
            samples->fill(samples->context, i, &example);
            put_sample(file.stream, tensor, size, &example);
        }
    }
    return atomic_file_commit(&file, error);
}
