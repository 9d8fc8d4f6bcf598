// SHA-256.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HASH_SIZE = 32 };

typedef struct {
    uint8_t bytes[HASH_SIZE];
} Hash;

typedef struct {
    char text[2 * HASH_SIZE + 1];
} HashText;

typedef struct {
    uint64_t state[16];
} Hasher;

Hasher hasher_start(void);
void hasher_add(Hasher *hasher, const void *data, size_t size);
Hash hasher_finish(Hasher hasher);

Hash hash_of(const void *data, size_t size);
bool hash_equal(Hash a, Hash b);
HashText hash_text(Hash hash);                 // lower-case hexadecimal
bool hash_parse(const char *text, Hash *hash); // the reverse
