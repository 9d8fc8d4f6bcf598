#include "farm/protocol/protocol.h"

#include <openssl/crypto.h>
#include <string.h>

#include "net/model.h"

void part_put(Buffer *out, Reader part) {
    buffer_put_u32(out, (uint32_t)part.left);
    buffer_put(out, part.data, part.left);
}

Reader part_take(Reader *reader) {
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
        part_put(out, message->assign.inputs);
        break;
    case MESSAGE_TASK_FAILED:
        buffer_put_u32(out, message->task_failure.index);
        error_encode(&message->task_failure.cause, out);
        break;
    case MESSAGE_JOB:
        buffer_put_string(out, message->job.kind);
        buffer_put_u32(out, (uint32_t)message->job.priority);
        part_put(out, message->job.spec);
        part_put(out, message->job.blobs);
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
        part_put(out, message->chunk.bytes);
        break;
    case MESSAGE_RESULT:
        part_put(out, message->results);
        break;
    case MESSAGE_HEARTBEAT:
        buffer_put_u64(out, message->progress);
        break;
    case MESSAGE_CANCEL:
        break;
    case MESSAGE_ERROR:
    case MESSAGE_WARNING:
    case MESSAGE_DECLINE:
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
    Reader inputs = assign->inputs = part_take(reader);
    bool ok = assign->count >= 1 && assign->count <= MAX_ASSIGN_TASKS &&
              assign->first <= MAX_JOB_TASKS - assign->count;
    for (uint32_t i = 0; ok && i < assign->count; i++)
        ok = part_take(&inputs).left <= MAX_INPUT_BYTES;
    return ok && reader_done(&inputs);
}

static bool job_notice_decode(Reader *reader, JobNotice *job) {
    reader_string(reader, job->kind, sizeof job->kind);
    job->priority = (int32_t)reader_u32(reader);
    job->spec = part_take(reader);
    job->blobs = part_take(reader);
    return job->spec.left <= MAX_SPEC_BYTES && job->blobs.left % HASH_SIZE == 0 &&
           job->blobs.left / HASH_SIZE <= MAX_JOB_BLOBS;
}

static bool chunk_decode(Reader *reader, Chunk *chunk) {
    reader_copy(reader, chunk->hash.bytes, HASH_SIZE);
    chunk->offset = reader_u32(reader);
    chunk->bytes = part_take(reader);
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
    case MESSAGE_TASK_FAILED:
        message->task_failure.index = reader_u32(reader);
        return error_decode(reader, &message->task_failure.cause);
    case MESSAGE_JOB:
        return job_notice_decode(reader, &message->job);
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
        message->results = part_take(reader);
        return true;
    case MESSAGE_HEARTBEAT:
        message->progress = reader_u64(reader);
        return true;
    case MESSAGE_CANCEL:
        return true;
    case MESSAGE_ERROR:
    case MESSAGE_WARNING:
    case MESSAGE_DECLINE:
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

void result_put(Buffer *results, const TaskResult *result) {
    buffer_put_u32(results, result->index);
    buffer_put_u64(results, result->cost.simulations);
    buffer_put_u64(results, result->cost.evaluations);
    buffer_put_u64(results, result->cost.microseconds[0]);
    buffer_put_u64(results, result->cost.microseconds[1]);
    buffer_put_u8(results, result->is_blob);
    if (result->is_blob)
        buffer_put(results, result->blob.bytes, HASH_SIZE);
    else
        part_put(results, result->bytes);
}

bool result_take(Reader *results, TaskResult *result, Error *error) {
    *result = (TaskResult){.index = reader_u32(results)};
    result->cost.simulations = reader_u64(results);
    result->cost.evaluations = reader_u64(results);
    result->cost.microseconds[0] = reader_u64(results);
    result->cost.microseconds[1] = reader_u64(results);
    int is_blob = reader_u8(results);
    result->is_blob = is_blob;
    if (is_blob)
        reader_copy(results, result->blob.bytes, HASH_SIZE);
    else
        result->bytes = part_take(results);
    return (!results->failed && is_blob <= 1 && result->bytes.left <= MAX_INLINE_RESULT_BYTES) ||
           error_set(error, ERROR_SYSTEM, "a result is malformed");
}
