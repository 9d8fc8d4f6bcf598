// Leaves the zeros out of a block. Most rows of a net's tables do not change in an iteration, and
// skipping them here is quicker and tighter than having zstd search for them.
//
// The sparse form has a bit for each group of bytes, set if any of them is not zero, and then those
// groups. A short last group is filled up with zeros.
#pragma once

#include "base/bytes.h"

enum { SPARSE_GROUP_BYTES = 16 };

// The most that the sparse form of `size` bytes takes.
#define SPARSE_BOUND(size) ((size) + (size) / (8 * SPARSE_GROUP_BYTES) + SPARSE_GROUP_BYTES + 1)

// Returns the size of the sparse form.
size_t sparse_pack(const uint8_t *bytes, size_t size, uint8_t *out);

// Adds each byte to the one in its place in `bytes`, modulo 256. False if the form does not fit
// `size`.
bool sparse_add(Reader sparse, uint8_t *bytes, size_t size);
