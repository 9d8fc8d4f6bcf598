// An engine's files as they are shipped.
#include "base/scratch_folder.h"
#include "farm/engines/engine_files.h"
#include "tests/fuzz/support/fuzz.h"

enum { LIMIT = 1 << 20 };

static ScratchFolder *new_folder(const char *parent) {
    Error error;
    ScratchFolder *folder = scratch_folder_make(parent, &error);
    require_ok(folder, &error);
    return folder;
}

static bool pack(const ScratchFolder *folder, Buffer *packed) {
    const char *all = ".";
    return engine_files_pack(folder->path.text, &(TextList){&all, 1}, NULL, LIMIT, packed,
                             &(Error){0});
}

static void parse(Reader input) {
    reader_u8(&input);
    ScratchFolder *outer = new_folder(fuzz_folder()), *folder = new_folder(outer->path.text);
    Buffer packed = {0}, again = {0};
    Error error = {0};
    bool unpacked = engine_files_unpack(input, folder->path.text, &error);
    REQUIRE(unpacked || *error.message);
    if (unpacked && pack(folder, &packed)) {
        ScratchFolder *copy = new_folder(outer->path.text);
        require_ok(engine_files_unpack(buffer_reader(&packed), copy->path.text, &error), &error);
        REQUIRE(pack(copy, &again) && same_bytes(buffer_reader(&packed), buffer_reader(&again)));
        scratch_folder_remove(copy);
    }
    scratch_folder_remove(folder);
    REQUIRE(folder_is_empty(outer->path.text, NULL));
    scratch_folder_remove(outer);
    buffer_free(&packed);
    buffer_free(&again);
}

static void seed(void) {
    ScratchFolder *folder = new_folder(fuzz_folder());
    Buffer packed = {0};
    Error error;
    require_ok(folder_make(path_format("%s/ab", folder->path.text).text, &error) &&
                   file_write(path_format("%s/ab/cd", folder->path.text).text, "data", 4, &error),
               &error);
    REQUIRE(pack(folder, &packed));
    seed_add(0, packed.data, packed.size);
    buffer_free(&packed);
    scratch_folder_remove(folder);
}

const FuzzTarget TARGET = {parse, seed, "../|./|//|..", 400};
