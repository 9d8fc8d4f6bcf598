// What every fuzz target shares. It defines TARGET; libFuzzer's entry points are in fuzz.c.
#pragma once

#include <string.h>

#include "base/memory.h"
#include "base/option.h"

typedef struct {
    void (*parse)(Reader input);
    void (*seed)(void); // calls seed_add() for each first input
    const char *words;  // the dictionary, joined by '|'
    int max_bytes;      // of an input
} FuzzTarget;

extern const FuzzTarget TARGET;

// A target with several parsers picks one by the first byte of its input.
void seed_add(int first_byte, const void *data, size_t size);
void seed_text(int first_byte, const char *text);
void seed_json(int first_byte, const char *text); // written with ' for "

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *what);

// Returns `ok`, after checking that a failure has this kind and a message. Clears the error.
bool accepted_or(ErrorKind kind, bool ok, Error *error);

// The same, for a parser of what users give.
bool accepted(bool ok, Error *error);

// For what must succeed, such as reading back what was written.
void require_ok(bool ok, const Error *error);

// A file in memory that holds the input. The path is good until the next call.
const char *fuzz_file(Reader contents);

// The target's own temporary folder, which is removed at the end.
const char *fuzz_folder(void);

// Each is released with free(), and has no spare bytes, so that ASan sees a read past its end.
char *take_text(Reader *input, char end); // up to `end` or a zero byte, which is skipped
TextList take_lines(Reader *input);       // use lines_free()
void lines_free(TextList lines);

// Appends `size` bytes that repeat `pattern`, or zeros. It lets a small input stand for weights.
void put_repeated(Buffer *out, Reader pattern, size_t size);

static inline Reader buffer_reader(const Buffer *buffer) {
    return reader_of(buffer->data, buffer->size);
}

static inline bool same_bytes(Reader a, Reader b) {
    return a.left == b.left && memcmp(a.data, b.data, a.left) == 0;
}
