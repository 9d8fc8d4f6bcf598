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

static void shard_renew(const Shard *shard, Key key) {
    client_queue(shard->client, "EXPIRE %s %d", key.text, KEY_SECONDS);
}

static bool shard_set(const Shard *shard, Key key, Blob *blob, Blob *base, Error *error) {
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
static bool shard_store(const Shard *shard, Blob *blob, Error *error) {
    Hash hash = blob_hash(blob);
    HeldBlobs recent = memory_cache_recent(shard->cache);
    Blob *base = memory_cache_choose_base(shard->cache, blob, &recent);
    bool ok =
        (!base || shard_set(shard, key_of_difference(shard->address, hash), blob, base, error)) &&
        shard_set(shard, key_of_weights(shard->address, hash), blob, NULL, error);
    blob_release(base);
    if (!ok)
        return false;
    Key versions = key_of(shard->address, "versions");
    client_queue(shard->client, "XADD %s MAXLEN %d * hash %s", versions.text, KEPT_NOTICES,
                 hash_text(hash).text);
    shard_renew(shard, versions);
    return true;
}

static bool shard_stock(const Shard *shard, Blob *blob, Error *error) {
    shard_renew(shard, key_of_weights(shard->address, blob_hash(blob)));
    if (!client_wait(shard->client, error) ||
        (shard->client->reply->integer != 1 && !shard_store(shard, blob, error)))
        return false;
    memory_cache_put(shard->cache, blob); // as a base for the next
    return true;
}

// Moves the last item into its place.
static void stock_remove(Stock *stock, size_t index, Client *client, const RedisAddress *address) {
    Hash hash = stock->items[index].hash;
    client_queue(client, "DEL %s %s", key_of_weights(address, hash).text,
                 key_of_difference(address, hash).text);
    stock->items[index] = stock->items[--stock->count];
}

static Stocked *stock_find(const Stock *stock, Hash hash) {
    for (size_t i = 0; i < stock->count; i++)
        if (hash_equal(stock->items[i].hash, hash))
            return &stock->items[i];
    return NULL;
}

static Stocked *stock_add(Stock *stock, Hash hash) {
    bool is_new = true;
    for (size_t i = 0; i < MIN(stock->known_count, (size_t)REMEMBERED_BLOBS); i++)
        is_new &= !hash_equal(stock->known[i], hash);
    if (is_new)
        stock->known[stock->known_count++ % REMEMBERED_BLOBS] = hash;
    stock->items =
        memory_reserve(stock->items, &stock->capacity, stock->count + 1, sizeof(Stocked));
    stock->items[stock->count] = (Stocked){hash, .is_due = is_new};
    return &stock->items[stock->count++];
}

// Only queues, so it costs one round trip however many blobs there are.
static void stock_renew(const Stock *stock, const Shard *shard) {
    for (size_t i = 0; i < stock->count; i++) {
        shard_renew(shard, key_of_weights(shard->address, stock->items[i].hash));
        shard_renew(shard, key_of_difference(shard->address, stock->items[i].hash));
    }
    shard_renew(shard, key_of(shard->address, "versions"));
}

bool stock_update(Stock *stock, Client *client, const RedisAddress *address, MemoryCache *cache,
                  bool renew, Error *error) {
    Shard shard = {client, address, cache};
    BlobList blobs = memory_cache_pinned(cache);
    for (size_t i = stock->count; blobs.count > 0 && i-- > 0;)
        if (!blob_list_find(&blobs, stock->items[i].hash))
            stock_remove(stock, i, client, address);
    if (renew)
        stock_renew(stock, &shard);
    double deadline = clock_seconds() + TURN_SECONDS;
    bool ok = true;
    for (size_t i = 0; ok && i < blobs.count; i++) {
        Hash hash = blob_hash(blobs.items[i]);
        Stocked *stocked = stock_find(stock, hash);
        stocked = stocked ? stocked : stock_add(stock, hash);
        if (stocked->is_due && clock_seconds() <= deadline) {
            stocked->is_due = false;
            ok = shard_stock(&shard, blobs.items[i], error);
        }
    }
    blob_list_free(&blobs);
    return ok;
}

void stock_want(Stock *stock, Hash hash) {
    Stocked *stocked = stock_find(stock, hash);
    if (stocked)
        stocked->is_due = true;
}

void stock_clear(Stock *stock, Client *client, const RedisAddress *address) {
    while (stock->count > 0)
        stock_remove(stock, 0, client, address);
    free(stock->items);
    *stock = (Stock){0};
}
