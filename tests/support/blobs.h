// Seeded blobs for tests. Each result is the caller's to release.
#pragma once

#include "farm/blobs/blob.h"

Blob *blob_random(size_t size, uint64_t seed); // it does not compress

// About one byte in 64 is one more, as after a little training.
Blob *blob_near(const Blob *base, uint64_t seed);

// Other bytes under the same hash, as after a fault of memory.
Blob *blob_damaged(const Blob *blob);

Buffer blob_encoded(Blob *blob, Blob *base);
