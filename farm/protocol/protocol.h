// The messages between a manager and a worker, whatever carries them. No I/O.
#pragma once

#include "base/hash.h"
#include "farm/protocol/frame.h"
#include "farm/protocol/site.h"
#include "farm/task_cost.h"

enum {
    MAX_WORKER_THREADS = 4096,
    MAX_OPEN_JOBS = 256,
    MAX_JOB_TASKS = 100000000,
    MAX_JOB_BLOBS = 64,
    MAX_SPEC_BYTES = 1 << 16,
    MAX_ASSIGN_TASKS = 64,
    MAX_INPUT_BYTES = 1 << 12,         // in an assignment; larger ones travel in pieces
    MAX_SUM_PARTS = 4,                 // other sums in one
    MAX_INLINE_RESULT_BYTES = 1 << 16, // a larger one travels as a blob
    CHUNK_BYTES = 1 << 17,             // about; no more is queued while this much is unsent
    USUAL_HELD_BLOBS = 4,
    MAX_HELD_BLOBS = 6, // a net and a state, those that they differ from, and a match's nets
    HEARTBEAT_SECONDS = 1,
};

// These numbers are sent: add new types at the end.
typedef enum {
    MESSAGE_HELLO = 1,     // worker: first of all
    MESSAGE_ASSIGN,        // manager: run these tasks
    MESSAGE_NEED_BLOB,     // worker
    MESSAGE_CHUNK,         // both: the next bytes of a blob's encoding
    MESSAGE_RESULT,        // worker: some finished tasks
    MESSAGE_HEARTBEAT,     // both
    MESSAGE_CANCEL,        // manager: the job is over
    MESSAGE_ERROR,         // worker: the job failed here, or with tag 0 the worker is ending
    MESSAGE_HAVE_BLOB,     // worker: a blob has arrived, by any way
    MESSAGE_SERVE,         // manager: open a port for this relay transfer
    MESSAGE_SERVING,       // worker: the same transfer, with its port
    MESSAGE_FETCH,         // manager: get a blob from another worker
    MESSAGE_RELAY_FAILED,  // worker, on either side
    MESSAGE_RELAY_CANCEL,  // manager: a relay transfer is no longer wanted
    MESSAGE_WARNING,       // worker: for the user; it goes on
    MESSAGE_BLOB_REJECTED, // worker: the chunks did not make the blob
    MESSAGE_CHUNK_TAKEN,   // manager: one more chunk of an upload may be sent
    MESSAGE_JOB,           // manager: before a job's first tasks
    MESSAGE_DECLINE,       // worker: it leaves the job to others
    MESSAGE_TASK_FAILED,   // worker: one attempt at a task
    MESSAGE_INPUT,         // manager: a piece of a large input, whose last one assigns the task
    MESSAGE_INPUT_TAKEN,   // worker: one more piece may be sent
    MESSAGE_ADD,           // manager: make a sum
    MESSAGE_SUM,           // worker: it has made one
    MESSAGE_SUM_FAILED,    // worker
    MESSAGE_EXPECT_BLOB,   // manager: a fleeting job will soon need it
} MessageType;

// In bytes.
typedef struct {
    uint64_t limit;
    uint64_t taken; // what counts against the limit before any job
} HostMemory;

typedef struct {
    uint32_t behaviour;
    Hash signature;
    uint32_t threads;
    HostMemory memory;
} Hello;

typedef struct {
    char kind[32];
    int32_t priority;
    Reader spec;
    Reader blobs;          // their hashes
    uint32_t most_threads; // that may work on it at once; 0 for all, even without a task for each
    bool is_fleeting;      // its blobs are not worth keeping on disk
} JobNotice;

// The order in which manager and worker serve jobs. Tags grow with each job that is submitted.
static inline bool job_comes_before(int priority, uint64_t tag, int other_priority,
                                    uint64_t other_tag) {
    return priority != other_priority ? priority > other_priority : tag < other_tag;
}

typedef struct {
    uint32_t first, count;
    Reader inputs; // part_put() for each task
} Assign;

typedef struct {
    uint32_t index, size, offset; // the size is that of the whole input
    Reader bytes;
} InputPiece;

typedef struct {
    uint32_t index;
    Error cause;
} TaskFailure;

// What a worker has in memory, the latest used first. Differences from these are of use to it.
typedef struct {
    Hash hashes[MAX_HELD_BLOBS];
    int count;
} HeldBlobs;

typedef struct {
    Hash hash;
    HeldBlobs held;
} BlobNotice;

typedef struct {
    Hash hash;
    uint32_t offset; // in bytes of the encoding; 0 starts afresh
    Reader bytes;    // none, to say that no more will come
} Chunk;

typedef struct {
    Hash hash;
    bool lacks_base; // otherwise the bytes, or the base, are damaged
    Error cause;
} Rejection;

// Random, and good for one relay transfer.
typedef struct {
    uint8_t bytes[16];
} Token;

// Takes the same time wherever they differ.
bool token_equal(Token a, Token b);

// The passing of one blob from one worker to another.
typedef struct {
    Token token;
    Hash hash;
    uint32_t size;                  // of the blob
    uint32_t timeout_milliseconds;  // how long either side waits for a byte
    char address[ADDRESS_CAPACITY]; // the source's
    uint16_t port;                  // 0 until the source has one
    Hash base;                      // zeros for none
} RelayTransfer;

typedef struct {
    Token token;
    Error cause;
} RelayFailure;

// A sum that a host has kept.
typedef struct {
    uint32_t tasks, fingerprint;
    RelayTransfer relay; // only the hash, if it is at the host that adds
} SumPart;

typedef enum { SUM_SEND, SUM_KEEP, SUM_DISCARD } SumFate;

// It uses up the addends. Sums that were kept stay until the job is over.
typedef struct {
    uint32_t number;
    SumFate fate;
    uint32_t max_bytes;
    Reader tasks; // an index (u32) for each addend
    Reader parts; // sum_part_put() for each
} SumOrder;

typedef struct {
    uint32_t number;
    bool is_sent; // it has just been uploaded; otherwise it is kept
    Hash hash;
    uint32_t size;
} SumNotice;

typedef struct {
    uint32_t number;
    bool is_wrong; // otherwise something was missing
    Error cause;
} SumFailure;

// A decoded message points into its frame.
typedef struct {
    MessageType type;
    uint64_t tag; // of the job, in the messages about jobs, tasks and sums
    union {
        Hello hello;
        JobNotice job;
        Assign assign;
        InputPiece input;
        SumOrder order;
        SumNotice sum;
        SumFailure sum_failure;
        TaskFailure task_failure;
        BlobNotice blob; // in need-blob and have-blob; in expect-blob, only the hash
        Rejection rejection;
        Chunk chunk;
        Reader results;      // result_put() for each task
        uint64_t progress;   // a worker's heartbeat: grows while its tasks or downloads advance
        Error error;         // or a warning, or why it declines
        RelayTransfer relay; // in serve, serving and fetch
        RelayFailure failure;
        Token token; // in relay-cancel
    };
} Message;

// Appends a whole frame.
void message_encode(const Message *message, Buffer *out);
bool message_decode(Frame frame, Message *message, Error *error);

// Bytes with their length.
void part_put(Buffer *out, Reader part);
Reader part_take(Reader *reader);

void sum_part_put(Buffer *parts, const SumPart *part);
bool sum_part_take(Reader *parts, SumPart *part);

typedef struct {
    uint32_t index;
    TaskCost cost;
    bool is_blob; // the bytes have just been uploaded, and only their hash is here
    Reader bytes;
    Hash blob;
} TaskResult;

void result_put(Buffer *results, const TaskResult *result);
bool result_take(Reader *results, TaskResult *result, Error *error);
