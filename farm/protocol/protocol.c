#include "farm/protocol/protocol.h"

#include <openssl/crypto.h>
#include <string.h>

#include "net/model.h"

static void put_part(Buffer *out, Reader part) {
    buffer_put_u32(out, (uint32_t)part.left);
    buffer_put(out, part.data, part.left);
}

static Reader take_part(Reader *reader) {
    size_t size = reader_u32(reader);
    const uint8_t *data = reader_take(reader, size);
    return reader_of(data, data ? size : 0);
}

bool token_equal(Token a, Token b) {
    return CRYPTO_memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

static void error_encode(const Error *error, Buffer *out) {
    buffer_put_u8(out, (uint8_t)error->kind);
    buffer_put_string(out, error->message);
}

static void relay_encode(const RelayTransfer *relay, Buffer *out) {
    buffer_put(out, &relay->token, sizeof(Token));
    buffer_put(out, relay->hash.bytes, HASH_SIZE);
    buffer_put_u32(out, relay->size);
    buffer_put_u32(out, relay->timeout_milliseconds);
    buffer_put_string(out, relay->address);
    buffer_put_u16(out, relay->port);
    buffer_put(out, relay->base.bytes, HASH_SIZE);
}

void message_encode(const Message *message, Buffer *out) {
    size_t start = frame_begin(out, (int)message->type);
    buffer_put_u64(out, message->tag);
    switch (message->type) {
    case MESSAGE_HELLO:
        buffer_put_u32(out, message->hello.behaviour);
        buffer_put(out, message->hello.signature.bytes, HASH_SIZE);
        buffer_put_u32(out, message->hello.threads);
        break;
    case MESSAGE_ASSIGN:
        buffer_put_u32(out, message->assign.first);
        buffer_put_u32(out, message->assign.count);
        put_part(out, message->assign.job);
        put_part(out, message->assign.openings);
        break;
    case MESSAGE_NEED_BLOB:
    case MESSAGE_HAVE_BLOB:
        buffer_put(out, message->blob.hash.bytes, HASH_SIZE);
        buffer_put_u8(out, (uint8_t)message->blob.held.count);
        buffer_put(out, message->blob.held.hashes, (size_t)message->blob.held.count * HASH_SIZE);
        break;
    case MESSAGE_BLOB_REJECTED:
        buffer_put(out, message->rejection.hash.bytes, HASH_SIZE);
        buffer_put_u8(out, message->rejection.lacks_base);
        error_encode(&message->rejection.cause, out);
        break;
    case MESSAGE_CHUNK_TAKEN:
        break;
    case MESSAGE_CHUNK:
        buffer_put(out, message->chunk.hash.bytes, HASH_SIZE);
        buffer_put_u32(out, message->chunk.offset);
        put_part(out, message->chunk.bytes);
        break;
    case MESSAGE_RESULT:
        put_part(out, message->results);
        break;
    case MESSAGE_HEARTBEAT:
        buffer_put_u64(out, message->progress);
        break;
    case MESSAGE_CANCEL:
        break;
    case MESSAGE_ERROR:
    case MESSAGE_WARNING:
        error_encode(&message->error, out);
        break;
    case MESSAGE_SERVE:
    case MESSAGE_SERVING:
    case MESSAGE_FETCH:
        relay_encode(&message->relay, out);
        break;
    case MESSAGE_RELAY_FAILED:
        buffer_put(out, &message->failure.token, sizeof(Token));
        error_encode(&message->failure.cause, out);
        break;
    case MESSAGE_RELAY_CANCEL:
        buffer_put(out, &message->token, sizeof(Token));
        break;
    }
    frame_end(out, start);
}

static bool hello_decode(Reader *reader, Hello *hello) {
    hello->behaviour = reader_u32(reader);
    reader_copy(reader, hello->signature.bytes, HASH_SIZE);
    hello->threads = reader_u32(reader);
    return hello->threads >= 1 && hello->threads <= MAX_WORKER_THREADS;
}

static bool assign_decode(Reader *reader, Assign *assign) {
    assign->first = reader_u32(reader);
    assign->count = reader_u32(reader);
    assign->job = take_part(reader);
    assign->openings = take_part(reader);
    return assign->count >= 1 && assign->count <= MAX_ASSIGN_GAMES &&
           assign->first <= MAX_JOB_GAMES - assign->count;
}

static bool chunk_decode(Reader *reader, Chunk *chunk) {
    reader_copy(reader, chunk->hash.bytes, HASH_SIZE);
    chunk->offset = reader_u32(reader);
    chunk->bytes = take_part(reader);
    return true;
}

static bool notice_decode(Reader *reader, BlobNotice *notice) {
    reader_copy(reader, notice->hash.bytes, HASH_SIZE);
    notice->held.count = reader_u8(reader);
    if (notice->held.count > MAX_HELD_BLOBS)
        return false;
    reader_copy(reader, notice->held.hashes, (size_t)notice->held.count * HASH_SIZE);
    return true;
}

static bool relay_decode(Reader *reader, RelayTransfer *relay) {
    reader_copy(reader, &relay->token, sizeof(Token));
    reader_copy(reader, relay->hash.bytes, HASH_SIZE);
    relay->size = reader_u32(reader);
    relay->timeout_milliseconds = reader_u32(reader);
    reader_string(reader, relay->address, sizeof relay->address);
    relay->port = reader_u16(reader);
    reader_copy(reader, relay->base.bytes, HASH_SIZE);
    return relay->size <= MAX_MODEL_BYTES;
}

// The text reaches a terminal, so control characters are blanked.
static bool error_decode(Reader *reader, Error *error) {
    int kind = reader_u8(reader);
    reader_string(reader, error->message, sizeof error->message);
    for (char *letter = error->message; *letter; letter++)
        if (((unsigned char)*letter < ' ' && *letter != '\n') || *letter == 0x7f)
            *letter = ' ';
    error->kind = (ErrorKind)kind;
    return kind >= ERROR_INPUT && kind <= ERROR_INTERRUPTED;
}

static bool body_decode(Reader *reader, Message *message) {
    switch (message->type) {
    case MESSAGE_HELLO:
        return hello_decode(reader, &message->hello);
    case MESSAGE_ASSIGN:
        return assign_decode(reader, &message->assign);
    case MESSAGE_NEED_BLOB:
    case MESSAGE_HAVE_BLOB:
        return notice_decode(reader, &message->blob);
    case MESSAGE_BLOB_REJECTED:
        reader_copy(reader, message->rejection.hash.bytes, HASH_SIZE);
        message->rejection.lacks_base = reader_u8(reader) != 0;
        return error_decode(reader, &message->rejection.cause);
    case MESSAGE_CHUNK_TAKEN:
        return true;
    case MESSAGE_CHUNK:
        return chunk_decode(reader, &message->chunk);
    case MESSAGE_RESULT:
        message->results = take_part(reader);
        return true;
    case MESSAGE_HEARTBEAT:
        message->progress = reader_u64(reader);
        return true;
    case MESSAGE_CANCEL:
        return true;
    case MESSAGE_ERROR:
    case MESSAGE_WARNING:
        return error_decode(reader, &message->error);
    case MESSAGE_SERVE:
    case MESSAGE_SERVING:
    case MESSAGE_FETCH:
        return relay_decode(reader, &message->relay);
    case MESSAGE_RELAY_FAILED:
        reader_copy(reader, &message->failure.token, sizeof(Token));
        return error_decode(reader, &message->failure.cause);
    case MESSAGE_RELAY_CANCEL:
        reader_copy(reader, &message->token, sizeof(Token));
        return true;
    }
    return false;
}

bool message_decode(Frame frame, Message *message, Error *error) {
    message->type = (MessageType)frame.type;
    message->tag = reader_u64(&frame.payload);
    return (body_decode(&frame.payload, message) && reader_done(&frame.payload)) ||
           error_set(error, ERROR_SYSTEM, "a message of type %d is malformed", frame.type);
}

void result_put(Buffer *results, const GameRecord *record, const TaskCost *cost) {
    buffer_put_u64(results, cost->simulations);
    buffer_put_u64(results, cost->evaluations);
    buffer_put_u64(results, cost->microseconds[0]);
    buffer_put_u64(results, cost->microseconds[1]);
    buffer_put_u32(results, 0);
    size_t start = results->size;
    record_encode(record, results);
    uint32_t size = (uint32_t)(results->size - start);
    memcpy(results->data + start - sizeof size, &size, sizeof size);
}

bool result_take(Reader *results, TaskCost *cost, Reader *record, Error *error) {
    cost->simulations = reader_u64(results);
    cost->evaluations = reader_u64(results);
    cost->microseconds[0] = reader_u64(results);
    cost->microseconds[1] = reader_u64(results);
    *record = take_part(results);
    return (!results->failed && record->left <= MAX_RECORD_BYTES) ||
           error_set(error, ERROR_SYSTEM, "a result is malformed");
}
