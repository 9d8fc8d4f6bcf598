#include "farm/blobs/memory_cache.h"

#include <pthread.h>

#include "base/memory.h"

enum {
    MAX_ENCODINGS = 2 * USUAL_HELD_BLOBS,
    REMEMBERED = 16,             // evictions
    MAX_SPARE_BYTES = 160 << 20, // in the blobs beyond `room`
};

struct MemoryCache {
    pthread_mutex_t mutex;
    BlobList pinned, recent, handed;
    size_t room, spare;       // how many may be recent, and how many more for now
    Hash evicted[REMEMBERED]; // a ring
    size_t evictions;
    Encoding *encodings[MAX_ENCODINGS]; // oldest first
    int encoding_count;
};

MemoryCache *memory_cache_new(void) {
    MemoryCache *cache = memory_new(1, sizeof *cache);
    cache->room = USUAL_HELD_BLOBS;
    pthread_mutex_init(&cache->mutex, NULL);
    return cache;
}

void memory_cache_free(MemoryCache *cache) {
    for (int i = 0; i < cache->encoding_count; i++)
        encoding_release(cache->encodings[i]);
    blob_list_free(&cache->pinned);
    blob_list_free(&cache->recent);
    blob_list_free(&cache->handed);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static Blob *cache_find(const MemoryCache *cache, Hash hash) {
    Blob *blob = blob_list_find(&cache->pinned, hash);
    return blob ? blob : blob_list_find(&cache->recent, hash);
}

// Drops the encodings of blobs that have left, and the oldest until there is room for `room` more.
static void cache_trim_encodings(MemoryCache *cache, int room) {
    int kept = 0;
    for (int i = 0; i < cache->encoding_count; i++) {
        Encoding *encoding = cache->encodings[i];
        if (cache->encoding_count - i + room <= MAX_ENCODINGS &&
            cache_find(cache, encoding_hash(encoding)))
            cache->encodings[kept++] = encoding;
        else
            encoding_release(encoding);
    }
    cache->encoding_count = kept;
}

static bool cache_was_evicted(const MemoryCache *cache, Hash hash) {
    for (size_t i = 0; i < MIN(cache->evictions, (size_t)REMEMBERED); i++)
        if (hash_equal(cache->evicted[i], hash))
            return true;
    return false;
}

static bool cache_is_overfull(const MemoryCache *cache) {
    size_t bytes = 0;
    for (size_t i = 0; i + cache->room < cache->recent.count; i++)
        bytes += blob_bytes(cache->recent.items[i]).left;
    return cache->recent.count > cache->room + cache->spare || bytes > MAX_SPARE_BYTES;
}

// The caller has a reference of its own. A tournament's nets come back and make room for
// themselves; a run's do not, and each new one takes such room away.
static void cache_use(MemoryCache *cache, Blob *blob) {
    Hash hash = blob_hash(blob);
    if (blob_list_find(&cache->recent, hash))
        blob_list_remove(&cache->recent, hash);
    else if (cache_was_evicted(cache, hash))
        cache->spare = MIN(cache->spare + 1, (size_t)REMEMBERED);
    else
        cache->spare -= cache->spare > 0;
    blob_list_add(&cache->recent, blob);
    while (cache_is_overfull(cache)) {
        Hash oldest = cache->evicted[cache->evictions++ % REMEMBERED] =
            blob_hash(cache->recent.items[0]);
        blob_list_remove(&cache->recent, oldest);
        cache_trim_encodings(cache, 0);
    }
}

void memory_cache_widen(MemoryCache *cache) {
    pthread_mutex_lock(&cache->mutex);
    cache->room = MAX_HELD_BLOBS;
    pthread_mutex_unlock(&cache->mutex);
}

void memory_cache_put(MemoryCache *cache, Blob *blob) {
    pthread_mutex_lock(&cache->mutex);
    cache_use(cache, blob);
    pthread_mutex_unlock(&cache->mutex);
}

HeldBlobs memory_cache_recent(MemoryCache *cache) {
    HeldBlobs held = {0};
    pthread_mutex_lock(&cache->mutex);
    for (size_t i = cache->recent.count; i-- > 0 && (size_t)held.count < cache->room;)
        held.hashes[held.count++] = blob_hash(cache->recent.items[i]);
    pthread_mutex_unlock(&cache->mutex);
    return held;
}

Blob *memory_cache_get(MemoryCache *cache, Hash hash) {
    pthread_mutex_lock(&cache->mutex);
    Blob *blob = blob_retain(cache_find(cache, hash));
    if (blob_list_find(&cache->recent, hash))
        cache_use(cache, blob);
    pthread_mutex_unlock(&cache->mutex);
    return blob;
}

void memory_cache_pin(MemoryCache *cache, Blob *blob) {
    pthread_mutex_lock(&cache->mutex);
    blob_list_add(&cache->pinned, blob);
    pthread_mutex_unlock(&cache->mutex);
}

void memory_cache_unpin(MemoryCache *cache, Hash hash) {
    pthread_mutex_lock(&cache->mutex);
    blob_list_remove(&cache->pinned, hash);
    cache_trim_encodings(cache, 0);
    pthread_mutex_unlock(&cache->mutex);
}

bool memory_cache_is_pinned(MemoryCache *cache, Hash hash) {
    pthread_mutex_lock(&cache->mutex);
    bool is_pinned = blob_list_find(&cache->pinned, hash) != NULL;
    pthread_mutex_unlock(&cache->mutex);
    return is_pinned;
}

BlobList memory_cache_pinned(MemoryCache *cache) {
    BlobList list = {0};
    pthread_mutex_lock(&cache->mutex);
    for (size_t i = 0; i < cache->pinned.count; i++)
        if (!blob_list_find(&list, blob_hash(cache->pinned.items[i])))
            blob_list_add(&list, cache->pinned.items[i]);
    pthread_mutex_unlock(&cache->mutex);
    return list;
}

void memory_cache_hand_over(MemoryCache *cache, Blob *blob) {
    pthread_mutex_lock(&cache->mutex);
    blob_list_add(&cache->handed, blob);
    pthread_mutex_unlock(&cache->mutex);
}

Blob *memory_cache_take_over(MemoryCache *cache, Hash hash) {
    pthread_mutex_lock(&cache->mutex);
    Blob *blob = blob_retain(blob_list_find(&cache->handed, hash));
    blob_list_remove(&cache->handed, hash);
    pthread_mutex_unlock(&cache->mutex);
    return blob;
}

Blob *memory_cache_choose_base(MemoryCache *cache, const Blob *blob, const HeldBlobs *held) {
    Blob *best = NULL;
    uint64_t least = UINT64_MAX;
    pthread_mutex_lock(&cache->mutex);
    for (int i = 0; i < held->count; i++) {
        Blob *base = cache_find(cache, held->hashes[i]);
        if (!base || hash_equal(held->hashes[i], blob_hash(blob)))
            continue;
        uint64_t distance = encoding_distance(blob, base);
        if (distance < least) {
            least = distance;
            best = base;
        }
    }
    blob_retain(best);
    pthread_mutex_unlock(&cache->mutex);
    return best;
}

static Encoding *cache_find_encoding(const MemoryCache *cache, Hash hash, Hash base) {
    for (int i = 0; i < cache->encoding_count; i++)
        if (hash_equal(encoding_hash(cache->encodings[i]), hash) &&
            hash_equal(encoding_base(cache->encodings[i]), base))
            return cache->encodings[i];
    return NULL;
}

static void cache_add_encoding(MemoryCache *cache, Encoding *encoding) {
    cache_trim_encodings(cache, 1);
    cache->encodings[cache->encoding_count++] = encoding_retain(encoding);
}

Encoding *memory_cache_encode(MemoryCache *cache, Blob *blob, Blob *base) {
    pthread_mutex_lock(&cache->mutex);
    Encoding *encoding =
        cache_find_encoding(cache, blob_hash(blob), base ? blob_hash(base) : (Hash){0});
    if (encoding) {
        encoding_retain(encoding);
    } else {
        encoding = encoding_new(blob, base);
        cache_add_encoding(cache, encoding);
    }
    pthread_mutex_unlock(&cache->mutex);
    return encoding;
}

void memory_cache_put_encoding(MemoryCache *cache, Encoding *encoding) {
    pthread_mutex_lock(&cache->mutex);
    if (!cache_find_encoding(cache, encoding_hash(encoding), encoding_base(encoding)))
        cache_add_encoding(cache, encoding);
    pthread_mutex_unlock(&cache->mutex);
}
