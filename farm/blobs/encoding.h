// The form in which a blob travels, whatever carries it. No I/O.
//
//   header   the blob's size (u32), and the hash of its base, or zeros
//   blocks   one for every BLOCK_BYTES of the blob: a BlockKind (u8), a size (u32), and a zstd
//            frame of its sparse form
//
// A base is a blob of the same size that the receiver has. Blocks stand alone, so the first is on
// its way while the second is compressed, and no call takes more than about a millisecond.
#pragma once

#include "farm/blobs/blob.h"
#include "farm/blobs/sparse.h"

enum {
    BLOCK_BYTES = 1 << 17,
    MAX_SPARSE_BLOCK_BYTES = SPARSE_BOUND(BLOCK_BYTES),
    ENCODING_HEADER_BYTES = 4 + HASH_SIZE,
    BLOCK_HEADER_BYTES = 1 + 4,
    MAX_ENCODED_BLOCK_BYTES = BLOCK_BYTES + 2048,
};

typedef enum {
    BLOCK_PLAIN,
    BLOCK_DIFFERENCE, // each byte less the base's byte in the same place, modulo 256
} BlockKind;

// Blocks are compressed when they are first read, and kept. Threads may share an encoding.
typedef struct Encoding Encoding;

// `base` may be NULL.
Encoding *encoding_new(Blob *blob, Blob *base);

// Takes over the whole and sound encoding of the blob with this hash.
Encoding *encoding_adopt(Hash hash, Buffer *bytes);

// Encodings are reference counted; a new one has one reference.
Encoding *encoding_retain(Encoding *encoding);
void encoding_release(Encoding *encoding); // accepts NULL

Hash encoding_hash(const Encoding *encoding); // the blob's
Hash encoding_base(const Encoding *encoding); // zeros for none

// Appends the next bytes from `offset` on: at least one, and at most MAX_ENCODED_BLOCK_BYTES.
// `offset` is the sum of what this reader has had. Returns whether more follow.
bool encoding_read(Encoding *encoding, size_t offset, Buffer *out);

// The base that the start of an encoding names. False if it is too short to tell.
bool encoding_peek_base(Reader start, Hash *base);

// How badly `base` would serve, from a sample of the bytes. UINT64_MAX if it is no better than
// none.
uint64_t encoding_distance(const Blob *blob, const Blob *base);
