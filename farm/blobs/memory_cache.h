// Blobs in memory, by hash: those that are pinned, and a few of the most recently used. It also
// keeps their encodings, so that each is made once. Threads may share a cache.
#pragma once

#include "farm/blobs/blob_list.h"
#include "farm/blobs/encoding.h"
#include "farm/protocol/protocol.h"

typedef struct MemoryCache MemoryCache;

MemoryCache *memory_cache_new(void);
void memory_cache_free(MemoryCache *cache);

// For when jobs have blobs other than nets. It then keeps MAX_HELD_BLOBS, not USUAL_HELD_BLOBS.
void memory_cache_widen(MemoryCache *cache);

// Keeps it among the most recent, which are more while evicted ones keep coming back. One
// that is in use outlives its eviction.
void memory_cache_put(MemoryCache *cache, Blob *blob);
HeldBlobs memory_cache_recent(MemoryCache *cache);

// A new reference, or NULL. Counts as a use.
Blob *memory_cache_get(MemoryCache *cache, Hash hash);

// Pins are counted. A pin alone does not make a blob one of the recent.
void memory_cache_pin(MemoryCache *cache, Blob *blob);
void memory_cache_unpin(MemoryCache *cache, Hash hash);
bool memory_cache_is_pinned(MemoryCache *cache, Hash hash);
BlobList memory_cache_pinned(MemoryCache *cache); // each once, for the caller to free

// From a worker in the manager's process to the manager, apart from all the rest. Taking it gives
// a reference, once; otherwise NULL.
void memory_cache_hand_over(MemoryCache *cache, Blob *blob);
Blob *memory_cache_take_over(MemoryCache *cache, Hash hash);

// A new reference to the best base for `blob` that is both here and in `held`, or NULL.
Blob *memory_cache_choose_base(MemoryCache *cache, const Blob *blob, const HeldBlobs *held);

// A new reference to the blob's encoding against `base`, which may be NULL.
Encoding *memory_cache_encode(MemoryCache *cache, Blob *blob, Blob *base);
void memory_cache_put_encoding(MemoryCache *cache, Encoding *encoding);
