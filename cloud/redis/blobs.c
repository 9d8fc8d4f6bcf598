#include "cloud/redis/blobs.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/keys.h"

enum { KEPT_NOTICES = 16 };

static const double RETRY_SECONDS = 0.2;

static int find_hash(const Hash *hashes, int count, Hash hash) {
    for (int i = 0; i < count; i++)
        if (hash_equal(hashes[i], hash))
            return i;
    return -1;
}

static bool stock_model(Client *client, const RedisAddress *address, const Model *model,
                        Error *error) {
    Key key = key_of_weights(address, model_hash(model)), versions = key_of(address, "versions");
    client_queue(client, "EXPIRE %s %d", versions.text, KEY_SECONDS);
    const redisReply *renewed = client_call(client, error, "EXPIRE %s %d", key.text, KEY_SECONDS);
    if (!renewed || renewed->integer == 1)
        return renewed != NULL;
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    if (!client_call(client, error, "SET %s %b EX %d", key.text, packed, size, KEY_SECONDS))
        return false;
    client_queue(client, "XADD %s MAXLEN %d * hash %s", versions.text, KEPT_NOTICES,
                 hash_text(model_hash(model)).text);
    return client_call(client, error, "EXPIRE %s %d", versions.text, KEY_SECONDS);
}

bool stock_update(Stock *stock, Client *client, const RedisAddress *address, Model *const models[2],
                  bool renew, Error *error) {
    Stock before = *stock;
    *stock = (Stock){0};
    for (int i = 0; i < 2; i++)
        if (models[i])
            stock->hashes[stock->count++] = model_hash(models[i]);
    for (int i = 0; i < before.count; i++)
        if (find_hash(stock->hashes, stock->count, before.hashes[i]) < 0)
            client_queue(client, "DEL %s", key_of_weights(address, before.hashes[i]).text);
    for (int i = 0; i < 2; i++)
        if (models[i] &&
            (renew || find_hash(before.hashes, before.count, model_hash(models[i])) < 0) &&
            !stock_model(client, address, models[i], error))
            return false;
    return client_wait(client, error);
}

static void download_remove(Download *download, int index) {
    download->count--;
    memmove(&download->wishes[index], &download->wishes[index + 1],
            (size_t)(download->count - index) * sizeof(Hash));
    if (index == 0)
        download->offset = 0;
}

void download_want(Download *download, Hash hash) {
    if (hash_equal(hash, download->given) ||
        find_hash(download->wishes, download->count, hash) >= 0)
        return;
    // Wishes from jobs that are over are never met, so they go to the back and drop off there.
    download->count = MIN(download->count, MAX_WISHES - 1);
    memmove(&download->wishes[1], &download->wishes[0], (size_t)download->count * sizeof(Hash));
    download->wishes[0] = hash;
    download->count++;
    download->offset = 0;
    download->resume = 0;
}

bool download_want_current(Download *download, Client *client, const RedisAddress *address,
                           Error *error) {
    const redisReply *notices =
        client_call(client, error, "XREVRANGE %s + - COUNT 1", key_of(address, "versions").text);
    const char *text = reply_text(reply_element(reply_element(notices, 0), 1), 1);
    Hash hash;
    if (text && hash_parse(text, &hash))
        download_want(download, hash);
    return notices != NULL;
}

void download_forget(Download *download, Hash hash) {
    int index = find_hash(download->wishes, download->count, hash);
    if (index >= 0)
        download_remove(download, index);
    if (hash_equal(hash, download->given))
        download->given = (Hash){0};
}

bool download_is_due(const Download *download, const Channel *worker) {
    return download->count > 0 && worker->unsent.size < WEIGHTS_CHUNK_BYTES &&
           clock_seconds() >= download->resume;
}

// Starts on the first wish that the shard can meet; `total` is 0 if there is none.
static bool download_begin(Download *download, Client *client, const RedisAddress *address,
                           Error *error) {
    download->total = 0;
    download->hasher = hasher_start();
    for (int i = 0; i < download->count && download->total == 0; i++) {
        Hash hash = download->wishes[i];
        const redisReply *size =
            client_call(client, error, "STRLEN %s", key_of_weights(address, hash).text);
        if (!size)
            return false;
        download->total = (uint32_t)MIN(size->integer, MAX_MODEL_BYTES);
        if (download->total > 0) {
            memmove(&download->wishes[1], &download->wishes[0], (size_t)i * sizeof(Hash));
            download->wishes[0] = hash;
        }
    }
    return true;
}

static bool download_postpone(Download *download) {
    download->offset = 0;
    download->resume = clock_seconds() + RETRY_SECONDS;
    return true;
}

bool download_advance(Download *download, Client *client, const RedisAddress *address,
                      Channel *worker, Error *error) {
    if (download->offset == 0 && !download_begin(download, client, address, error))
        return false;
    if (download->total == 0)
        return download_postpone(download);
    Chunk chunk = {download->wishes[0], download->total, .offset = download->offset};
    Key key = key_of_weights(address, chunk.hash);
    uint32_t end = MIN(chunk.offset + WEIGHTS_CHUNK_BYTES, chunk.total);
    const redisReply *bytes =
        client_call(client, error, "GETRANGE %s %u %u", key.text, chunk.offset, end - 1);
    if (!bytes)
        return false;
    if (bytes->len != end - chunk.offset)
        return download_postpone(download);
    hasher_add(&download->hasher, bytes->str, bytes->len);
    download->offset = end;
    if (end == chunk.total) {
        if (!hash_equal(hasher_finish(download->hasher), chunk.hash))
            return client_call(client, error, "DEL %s", key.text) && download_postpone(download);
        download->given = chunk.hash;
        download_remove(download, 0);
    }
    chunk.bytes = reader_of(bytes->str, bytes->len);
    channel_send(worker, &(Message){.type = MESSAGE_WEIGHTS, .chunk = chunk});
    return true;
}
