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

void sum_part_put(Buffer *parts, const SumPart *part) {
    buffer_put_u32(parts, part->tasks);
    buffer_put_u32(parts, part->fingerprint);
    relay_encode(&part->relay, parts);
}

static void hello_encode(const Hello *hello, Buffer *out) {
    buffer_put_u32(out, hello->behaviour);
    buffer_put(out, hello->signature.bytes, HASH_SIZE);
    buffer_put_u32(out, hello->threads);
    buffer_put_u64(out, hello->memory.limit);
    buffer_put_u64(out, hello->memory.taken);
}

static void input_encode(const InputPiece *piece, Buffer *out) {
    buffer_put_u32(out, piece->index);
    buffer_put_u32(out, piece->size);
    buffer_put_u32(out, piece->offset);
    part_put(out, piece->bytes);
}

static void order_encode(const SumOrder *order, Buffer *out) {
    buffer_put_u32(out, order->number);
    buffer_put_u8(out, (uint8_t)order->fate);
    buffer_put_u32(out, order->max_bytes);
    part_put(out, order->tasks);
    part_put(out, order->parts);
}

static void sum_encode(const SumNotice *sum, Buffer *out) {
    buffer_put_u32(out, sum->number);
    buffer_put_u8(out, sum->is_sent);
    buffer_put(out, sum->hash.bytes, HASH_SIZE);
    buffer_put_u32(out, sum->size);
}

static void job_notice_encode(const JobNotice *job, Buffer *out) {
    buffer_put_string(out, job->kind);
    buffer_put_u32(out, (uint32_t)job->priority);
    buffer_put_u32(out, job->most_threads);
    buffer_put_u8(out, job->is_fleeting);
    part_put(out, job->spec);
    part_put(out, job->blobs);
}

static void notice_encode(const BlobNotice *notice, Buffer *out) {
    buffer_put(out, notice->hash.bytes, HASH_SIZE);
    buffer_put_u8(out, (uint8_t)notice->held.count);
    buffer_put(out, notice->held.hashes, (size_t)notice->held.count * HASH_SIZE);
}

void message_encode(const Message *message, Buffer *out) {
    size_t start = frame_begin(out, (int)message->type);
    buffer_put_u64(out, message->tag);
    switch (message->type) {
    case MESSAGE_HELLO:
        hello_encode(&message->hello, out);
        break;
    case MESSAGE_INPUT:
        input_encode(&message->input, out);
        break;
    case MESSAGE_ADD:
        order_encode(&message->order, out);
        break;
    case MESSAGE_SUM:
        sum_encode(&message->sum, out);
        break;
    case MESSAGE_SUM_FAILED:
        buffer_put_u32(out, message->sum_failure.number);
        buffer_put_u8(out, message->sum_failure.is_wrong);
        error_encode(&message->sum_failure.cause, out);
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
        job_notice_encode(&message->job, out);
        break;
    case MESSAGE_NEED_BLOB:
    case MESSAGE_HAVE_BLOB:
        notice_encode(&message->blob, out);
        break;
    case MESSAGE_EXPECT_BLOB:
        buffer_put(out, message->blob.hash.bytes, HASH_SIZE);
        break;
    case MESSAGE_BLOB_REJECTED:
        buffer_put(out, message->rejection.hash.bytes, HASH_SIZE);
        buffer_put_u8(out, message->rejection.lacks_base);
        error_encode(&message->rejection.cause, out);
        break;
    case MESSAGE_CANCEL:
    case MESSAGE_CHUNK_TAKEN:
    case MESSAGE_INPUT_TAKEN:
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
    hello->memory.limit = reader_u64(reader);
    hello->memory.taken = reader_u64(reader);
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
    job->most_threads = reader_u32(reader);
    job->is_fleeting = reader_u8(reader) != 0;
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

static bool input_decode(Reader *reader, InputPiece *piece) {
    piece->index = reader_u32(reader);
    piece->size = reader_u32(reader);
    piece->offset = reader_u32(reader);
    piece->bytes = part_take(reader);
    return piece->index < MAX_JOB_TASKS && piece->size <= MAX_MODEL_BYTES &&
           piece->offset <= piece->size && piece->bytes.left <= piece->size - piece->offset;
}

bool sum_part_take(Reader *parts, SumPart *part) {
    part->tasks = reader_u32(parts);
    part->fingerprint = reader_u32(parts);
    return relay_decode(parts, &part->relay) && !parts->failed;
}

static bool order_decode(Reader *reader, SumOrder *order) {
    order->number = reader_u32(reader);
    int fate = reader_u8(reader);
    order->fate = (SumFate)fate;
    order->max_bytes = reader_u32(reader);
    order->tasks = part_take(reader);
    Reader parts = order->parts = part_take(reader);
    bool ok = fate <= SUM_DISCARD && order->max_bytes <= MAX_MODEL_BYTES &&
              order->tasks.left % sizeof(uint32_t) == 0 && order->tasks.left + parts.left > 0;
    SumPart part;
    for (int i = 0; ok && i < MAX_SUM_PARTS && parts.left > 0; i++)
        ok = sum_part_take(&parts, &part);
    return ok && reader_done(&parts);
}

static bool sum_decode(Reader *reader, SumNotice *sum) {
    sum->number = reader_u32(reader);
    sum->is_sent = reader_u8(reader) != 0;
    reader_copy(reader, sum->hash.bytes, HASH_SIZE);
    sum->size = reader_u32(reader);
    return sum->size <= MAX_MODEL_BYTES;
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
    case MESSAGE_EXPECT_BLOB:
        message->blob = (BlobNotice){0};
        reader_copy(reader, message->blob.hash.bytes, HASH_SIZE);
        return true;
    case MESSAGE_BLOB_REJECTED:
        reader_copy(reader, message->rejection.hash.bytes, HASH_SIZE);
        message->rejection.lacks_base = reader_u8(reader) != 0;
        return error_decode(reader, &message->rejection.cause);
    case MESSAGE_CHUNK_TAKEN:
    case MESSAGE_INPUT_TAKEN:
        return true;
    case MESSAGE_INPUT:
        return input_decode(reader, &message->input);
    case MESSAGE_ADD:
        return order_decode(reader, &message->order);
    case MESSAGE_SUM:
        return sum_decode(reader, &message->sum);
    case MESSAGE_SUM_FAILED:
        message->sum_failure.number = reader_u32(reader);
        message->sum_failure.is_wrong = reader_u8(reader) != 0;
        return error_decode(reader, &message->sum_failure.cause);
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
