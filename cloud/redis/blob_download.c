#include "cloud/redis/blob_download.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/blobs/encoding.h"

// A missing blob is about to be stocked, or belongs to a job that is over. So the pause between
// looks is a share of the time waited so far, and the request lapses in the end.
static const double SHORTEST_PAUSE_SECONDS = 0.005, PAUSE_SHARE = 0.125;

enum { MAX_REJECTIONS = 4 }; // of one request; chunks count as progress, so no lease would end it

struct Request {
    Hash hash;
    double missed, resume; // on clock_seconds(); the first is 0 until a look finds nothing
    bool is_sent;          // the worker has yet to answer
    bool is_difference;    // what was last begun
    int rejections;        // after the first, only the whole will do
};

void download_free(Download *download) {
    free(download->requests);
}

static Request *download_find(const Download *download, Hash hash) {
    for (size_t i = 0; i < download->count; i++)
        if (hash_equal(download->requests[i].hash, hash))
            return &download->requests[i];
    return NULL;
}

static void download_stop(Download *download, const Request *request) {
    if (hash_equal(download->current, request->hash))
        download->total = download->offset = 0;
}

static void download_remove(Download *download, Request *request) {
    download_stop(download, request);
    download->count--;
    memmove(request, request + 1,
            (size_t)(download->requests + download->count - request) * sizeof *request);
}

static void download_want(Download *download, Hash hash) {
    Request *request = download_find(download, hash);
    if (!request) {
        download->requests = memory_reserve(download->requests, &download->capacity,
                                            download->count + 1, sizeof *request);
        request = &download->requests[download->count++];
        *request = (Request){.hash = hash};
    }
    request->missed = 0;
    request->resume = clock_seconds();
}

bool download_want_latest(Download *download, Error *error) {
    const redisReply *notices =
        client_call(&download->mailbox->client, error, "XREVRANGE %s + - COUNT 1",
                    key_of(download->address, "versions").text);
    const char *text = reply_text(reply_element(reply_element(notices, 0), 1), 1);
    Hash hash;
    if (text && hash_parse(text, &hash))
        download_want(download, hash);
    return notices != NULL;
}

static Key download_key(const Download *download, const Request *request) {
    return request->is_difference ? key_of_difference(download->address, request->hash)
                                  : key_of_weights(download->address, request->hash);
}

static void download_take_rejection(Download *download, const Rejection *rejection) {
    Request *request = download_find(download, rejection->hash);
    if (!request)
        return;
    if (!rejection->lacks_base || !request->is_difference)
        client_queue(&download->mailbox->client, "DEL %s", download_key(download, request).text);
    download_stop(download, request);
    request->is_sent = false;
    request->missed = 0;
    if (++request->rejections == MAX_REJECTIONS)
        error_set(&download->failure, ERROR_SYSTEM, "weights %.12s came damaged %d times: %.600s",
                  hash_text(request->hash).text, MAX_REJECTIONS, rejection->cause.message);
}

bool download_handle(Download *download, const Message *message) {
    if (message->type == MESSAGE_BLOB_REJECTED) {
        download_take_rejection(download, &message->rejection);
        return true;
    }
    if (message->type != MESSAGE_NEED_BLOB && message->type != MESSAGE_HAVE_BLOB)
        return false;
    download->held = message->blob.held;
    Request *request = download_find(download, message->blob.hash);
    if (message->type == MESSAGE_NEED_BLOB)
        download_want(download, message->blob.hash);
    else if (request)
        download_remove(download, request);
    return true;
}

// The request to work on next, or NULL. Each waits for the last to arrive, which may be its base.
static Request *download_next(const Download *download) {
    if (download->worker->unsent.size >= CHUNK_BYTES)
        return NULL;
    if (download->offset < download->total)
        return download_find(download, download->current);
    Request *next = NULL;
    for (size_t i = 0; i < download->count; i++) {
        Request *request = &download->requests[i];
        if (request->is_sent)
            return NULL;
        if (!next || request->resume < next->resume)
            next = request;
    }
    return next;
}

int download_wait_milliseconds(const Download *download, int longest) {
    const Request *request = download_next(download);
    double seconds = request ? request->resume - clock_seconds() : longest;
    return seconds <= 0 ? 0 : (int)MIN(1000 * seconds + 1, longest);
}

// The manager is told each time, since it ignores a blob that no job needs at that moment.
static bool download_postpone(Download *download, Request *request, Error *error) {
    HashText name = hash_text(request->hash);
    mailbox_post(download->mailbox, key_of_games(download->address, download->term),
                 (Letter){LETTER_WANT, download->session, name.text, strlen(name.text)});
    double now = clock_seconds();
    if (request->missed == 0)
        request->missed = now;
    double waited = now - request->missed;
    download_stop(download, request);
    request->resume = now + MAX(SHORTEST_PAUSE_SECONDS, PAUSE_SHARE * waited);
    if (waited > KEY_SECONDS)
        download_remove(download, request);
    return client_wait(&download->mailbox->client, error);
}

// Takes the difference if the worker has its base. `total` is left at 0 if there is nothing to
// take.
static bool download_begin(Download *download, Request *request, Error *error) {
    request->is_difference = false;
    if (request->rejections == 0 && download->held.count > 0) {
        const redisReply *header = client_call(
            &download->mailbox->client, error, "GETRANGE %s 0 %d",
            key_of_difference(download->address, request->hash).text, ENCODING_HEADER_BYTES - 1);
        if (!header)
            return false;
        Hash base;
        if (header->str && encoding_peek_base(reader_of(header->str, header->len), &base))
            for (int i = 0; i < download->held.count; i++)
                request->is_difference |= hash_equal(download->held.hashes[i], base);
    }
    const redisReply *size = client_call(&download->mailbox->client, error, "STRLEN %s",
                                         download_key(download, request).text);
    download->current = request->hash;
    download->offset = 0;
    download->total = size ? (uint32_t)MIN(MAX(size->integer, 0), 2LL * MAX_BLOB_BYTES) : 0;
    return size != NULL;
}

static void download_send(Download *download, Reader bytes) {
    Chunk chunk = {download->current, download->offset, bytes};
    channel_send(download->worker, &(Message){.type = MESSAGE_CHUNK, .chunk = chunk});
    download->offset += (uint32_t)bytes.left;
}

bool download_advance(Download *download, Error *error) {
    if (download->failure.kind != ERROR_NONE) {
        *error = download->failure;
        return false;
    }
    Request *request = download_next(download);
    if (!request || request->resume > clock_seconds())
        return true;
    if (download->offset == download->total && !download_begin(download, request, error))
        return false;
    if (download->total == 0)
        return download_postpone(download, request, error);
    uint32_t end = MIN(download->offset + CHUNK_BYTES, download->total);
    const redisReply *bytes =
        client_call(&download->mailbox->client, error, "GETRANGE %s %u %u",
                    download_key(download, request).text, download->offset, end - 1);
    if (!bytes)
        return false;
    if (!bytes->str || bytes->len != end - download->offset)
        return download_postpone(download, request, error);
    download_send(download, reader_of(bytes->str, bytes->len));
    request->is_sent = end == download->total;
    if (request->is_sent)
        download_send(download, reader_of(NULL, 0)); // the key may have been cut short
    return true;
}
