// Turns an encoding back into its blob as the bytes come, in pieces of any size. Nothing in them is
// trusted. No I/O.
#pragma once

#include "farm/blobs/memory_cache.h"

typedef struct Decoder Decoder;

// For the blob with this hash, of at most `max_bytes`. A base is looked for in `cache`, which is
// borrowed.
Decoder *decoder_new(Hash hash, size_t max_bytes, MemoryCache *cache);
void decoder_free(Decoder *decoder); // accepts NULL

// An empty piece ends the input. After a failure, only decoder_lacks_base() and decoder_free() may
// be called.
bool decoder_feed(Decoder *decoder, Reader bytes, Error *error);
bool decoder_lacks_base(const Decoder *decoder);

// Whether a piece of the encoding of `hash` that starts at `offset` is the next.
bool decoder_expects(const Decoder *decoder, Hash hash, size_t offset);

// Borrowed. NULL until it is whole and has matched its hash.
Blob *decoder_blob(const Decoder *decoder);

// Puts the whole blob in the cache, with its encoding, which can then be passed on as it came.
void decoder_store(Decoder *decoder);
