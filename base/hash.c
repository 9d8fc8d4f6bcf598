#include "base/hash.h"

#include <string.h>

// The plain SHA-256 calls link statically without the rest of libcrypto; the EVP ones do not.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

_Static_assert(sizeof(SHA256_CTX) <= sizeof(Hasher), "a Hasher holds libcrypto's state");

static const char DIGITS[] = "0123456789abcdef";

Hasher hasher_start(void) {
    Hasher hasher = {{0}};
    SHA256_Init((SHA256_CTX *)&hasher);
    return hasher;
}

void hasher_add(Hasher *hasher, const void *data, size_t size) {
    SHA256_Update((SHA256_CTX *)hasher, data, size);
}

Hash hasher_finish(Hasher hasher) {
    Hash hash;
    SHA256_Final(hash.bytes, (SHA256_CTX *)&hasher);
    return hash;
}

Hash hash_of(const void *data, size_t size) {
    Hasher hasher = hasher_start();
    hasher_add(&hasher, data, size);
    return hasher_finish(hasher);
}

bool hash_equal(Hash a, Hash b) {
    return memcmp(a.bytes, b.bytes, HASH_SIZE) == 0;
}

HashText hash_text(Hash hash) {
    HashText hex = {{0}};
    for (size_t i = 0; i < HASH_SIZE; i++) {
        hex.text[2 * i] = DIGITS[hash.bytes[i] >> 4];
        hex.text[2 * i + 1] = DIGITS[hash.bytes[i] & 15];
    }
    return hex;
}

bool hash_parse(const char *text, Hash *hash) {
    size_t length = strspn(text, DIGITS);
    if (length != 2 * sizeof hash->bytes || text[length])
        return false;
    for (size_t i = 0; i < HASH_SIZE; i++) {
        long high = strchr(DIGITS, text[2 * i]) - DIGITS;
        long low = strchr(DIGITS, text[2 * i + 1]) - DIGITS;
        hash->bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
