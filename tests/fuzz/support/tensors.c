#include "tests/fuzz/support/tensors.h"

void tensors_expand(Reader input, Buffer *file) {
    size_t size = reader_u32(&input) % MAX_EXPANDED_BYTES;
    char *header = take_text(&input, 0);
    buffer_put_u64(file, strlen(header));
    buffer_put(file, header, strlen(header));
    put_repeated(file, input, size);
    free(header);
}

void tensors_seed(int first_byte, const char *path) {
    Buffer bytes = {0}, input = {0};
    Error error;
    require_ok(file_read(path, MAX_EXPANDED_BYTES, &bytes, &error), &error);
    Reader file = buffer_reader(&bytes);
    size_t length = reader_u64(&file);
    const uint8_t *header = reader_take(&file, length);
    buffer_put_u32(&input, (uint32_t)file.left);
    buffer_put(&input, header, length);
    buffer_put_u8(&input, 0);
    buffer_put_u64(&input, 0);
    seed_add(first_byte, input.data, input.size);
    buffer_free(&bytes);
    buffer_free(&input);
}
