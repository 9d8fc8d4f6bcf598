// The messages between a manager and a worker, whatever carries them. No I/O.
#pragma once

#include "farm/play/record.h"
#include "farm/protocol/frame.h"
#include "farm/protocol/site.h"

enum {
    MAX_WORKER_THREADS = 4096,
    MAX_ASSIGN_GAMES = 64,
    WEIGHTS_CHUNK_BYTES = 1 << 17,
    HEARTBEAT_SECONDS = 1,
};

// These numbers are sent: add new types at the end.
typedef enum {
    MESSAGE_HELLO = 1,       // worker: first of all
    MESSAGE_ASSIGN,          // manager: play these games
    MESSAGE_NEED_WEIGHTS,    // worker
    MESSAGE_WEIGHTS,         // manager: the next chunk of a model
    MESSAGE_RESULT,          // worker: some finished games
    MESSAGE_HEARTBEAT,       // both
    MESSAGE_CANCEL,          // manager: the job is over
    MESSAGE_ERROR,           // worker: the job failed here, or with tag 0 the worker is ending
    MESSAGE_HAVE_WEIGHTS,    // worker: a model has arrived, by any way
    MESSAGE_SERVE,           // manager: open a port for this handover
    MESSAGE_SERVING,         // worker: the same handover, with its port
    MESSAGE_FETCH,           // manager: get a model from another worker
    MESSAGE_HANDOVER_FAILED, // worker, on either side
    MESSAGE_CALL_OFF,        // manager: a handover is no longer wanted
    MESSAGE_WARNING,         // worker: for the user; it goes on
} MessageType;

typedef struct {
    uint32_t behaviour;
    Hash signature;
    uint32_t threads;
} Hello;

// All that is needed to play the games, except the weights.
typedef struct {
    uint32_t first, count;
    Reader job;      // job_encode()
    Reader openings; // of a match: game_encode() for each game of the range
} Assign;

typedef struct {
    Hash hash;
    uint32_t total, offset; // in bytes of the packed model
    Reader bytes;
} Chunk;

// Random, and good for one handover.
typedef struct {
    uint8_t bytes[16];
} Token;

// Takes the same time wherever they differ.
bool token_equal(Token a, Token b);

// The passing of one model from one worker to another.
typedef struct {
    Token token;
    Hash hash;
    uint32_t size;                  // of the packed model
    uint32_t patience_milliseconds; // how long either side waits for a byte
    char address[ADDRESS_CAPACITY]; // the source's
    uint16_t port;                  // 0 until the source has one
} Handover;

typedef struct {
    Token token;
    Error cause;
} HandoverFailure;

// A decoded message points into its frame.
typedef struct {
    MessageType type;
    uint64_t tag; // of the job, in assign, result, cancel and error
    union {
        Hello hello;
        Assign assign;
        Hash hash; // in need-weights and have-weights
        Chunk chunk;
        Reader results;    // result_put() for each game
        uint64_t progress; // a worker's heartbeat: grows while its games or downloads advance
        Error error;       // or a warning
        Handover handover; // in serve, serving and fetch
        HandoverFailure failure;
        Token token; // in call-off
    };
} Message;

// Appends a whole frame.
void message_encode(const Message *message, Buffer *out);
bool message_decode(Frame frame, Message *message, Error *error);

void result_put(Buffer *results, const GameRecord *record, const TaskCost *cost);
bool result_take(Reader *results, TaskCost *cost, Reader *record, Error *error);
