#include "cloud/redis/blob_stock.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/keys.h"

enum { KEPT_NOTICES = 16 };

static const double TURN_SECONDS = 0.25; // then messages and the lock get their turn

typedef struct {
    Client *client;
    const RedisAddress *address;
    MemoryCache *cache;
} Shard;

// Renews the key, or sets it if it is missing, which `is_new` then says.
static bool shard_keep(const Shard *shard, Key key, Blob *blob, Blob *base, bool *is_new,
                       Error *error) {
    const redisReply *renewed =
        client_call(shard->client, error, "EXPIRE %s %d", key.text, KEY_SECONDS);
    *is_new = renewed && renewed->integer != 1;
    if (!*is_new)
        return renewed != NULL;
    Encoding *encoding = memory_cache_encode(shard->cache, blob, base);
    Buffer bytes = {0};
    while (encoding_read(encoding, bytes.size, &bytes))
        continue;
    encoding_release(encoding);
    bool ok = client_call(shard->client, error, "SET %s %b EX %d", key.text, bytes.data, bytes.size,
                          KEY_SECONDS);
    buffer_free(&bytes);
    return ok;
}

// The difference goes first: workers are waiting for it, and would settle for the whole.
static bool shard_stock(const Shard *shard, Blob *blob, Hash base_hash, Error *error) {
    Hash hash = blob_hash(blob);
    Blob *base = memory_cache_get(shard->cache, base_hash);
    bool is_new = false;
    bool ok = (!base || shard_keep(shard, key_of_difference(shard->address, hash), blob, base,
                                   &is_new, error)) &&
              shard_keep(shard, key_of_weights(shard->address, hash), blob, NULL, &is_new, error);
    blob_release(base);
    if (!ok)
        return false;
    Key versions = key_of(shard->address, "versions");
    if (is_new)
        client_queue(shard->client, "XADD %s MAXLEN %d * hash %s", versions.text, KEPT_NOTICES,
                     hash_text(hash).text);
    client_queue(shard->client, "EXPIRE %s %d", versions.text, KEY_SECONDS);
    return true;
}

// Moves the last session into its place.
static void stock_remove(Stock *stock, size_t index, Client *client, const RedisAddress *address) {
    Hash hash = stock->items[index].hash;
    client_queue(client, "DEL %s %s", key_of_weights(address, hash).text,
                 key_of_difference(address, hash).text);
    stock->items[index] = stock->items[--stock->count];
}

static const Stocked *stock_find(const Stock *stock, Hash hash) {
    for (size_t i = 0; i < stock->count; i++)
        if (hash_equal(stock->items[i].hash, hash))
            return &stock->items[i];
    return NULL;
}

static const Stocked *stock_add(Stock *stock, MemoryCache *cache, Blob *blob) {
    HeldBlobs recent = memory_cache_recent(cache);
    Blob *base = memory_cache_choose_base(cache, blob, &recent);
    memory_cache_put(cache, blob);
    stock->items =
        memory_reserve(stock->items, &stock->capacity, stock->count + 1, sizeof(Stocked));
    stock->items[stock->count] = (Stocked){blob_hash(blob), base ? blob_hash(base) : (Hash){{0}}};
    blob_release(base);
    return &stock->items[stock->count++];
}

bool stock_update(Stock *stock, Client *client, const RedisAddress *address, MemoryCache *cache,
                  bool renew, Error *error) {
    BlobList blobs = memory_cache_pinned(cache);
    for (size_t i = stock->count; blobs.count > 0 && i-- > 0;)
        if (!blob_list_find(&blobs, stock->items[i].hash))
            stock_remove(stock, i, client, address);
    double deadline = clock_seconds() + TURN_SECONDS;
    bool ok = true;
    size_t first = stock->resume;
    stock->resume = 0;
    for (size_t i = first; ok && i < first + blobs.count; i++) {
        if (clock_seconds() > deadline) {
            stock->resume = i % blobs.count;
            break;
        }
        Blob *blob = blobs.items[i % blobs.count];
        const Stocked *stocked = stock_find(stock, blob_hash(blob));
        if (stocked && !renew)
            continue;
        stocked = stocked ? stocked : stock_add(stock, cache, blob);
        ok = shard_stock(&(Shard){client, address, cache}, blob, stocked->base, error);
    }
    blob_list_free(&blobs);
    return ok;
}

void stock_clear(Stock *stock, Client *client, const RedisAddress *address) {
    while (stock->count > 0)
        stock_remove(stock, 0, client, address);
    free(stock->items);
    *stock = (Stock){0};
}
