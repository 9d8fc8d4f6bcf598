// A stream that one process reads through a consumer group, and the means to post to others'.
#pragma once

#include "cloud/redis/client.h"
#include "cloud/redis/keys.h"
#include "farm/protocol/channel.h"

typedef enum {
    LETTER_JOIN,    // worker: its name
    LETTER_FRAMES,  // both: whole frames of the worker protocol
    LETTER_REFUSAL, // manager: why the worker is set aside
    LETTER_WANT,    // worker: the hash, as text, of a blob that the shard lacks
} LetterKind;

typedef struct {
    LetterKind kind;
    Id session;
    const char *data; // a zero byte follows it
    size_t size;
} Letter;

typedef void (*LetterHandler)(void *context, const Letter *letter);

// Handles the well-formed letters in a reply to XREADGROUP.
void letters_each(const redisReply *streams, LetterHandler handle, void *context);

// {0} is closed.
typedef struct {
    Client client; // for any command
    Client reader; // always in a blocking read
    Key key;
    double heard;
} Mailbox;

// Each of these two leaves the mailbox to be closed, even if it fails. The second makes the stream.
bool mailbox_connect(Mailbox *mailbox, const RedisAddress *address, Hurry hurry, Error *error);
bool mailbox_listen(Mailbox *mailbox, Key key, Error *error);

// Deletes the stream, if Redis can be reached.
void mailbox_close(Mailbox *mailbox);

// Readable when mailbox_read() will not wait.
int mailbox_descriptor(const Mailbox *mailbox);

// Handles a batch of letters, then acknowledges and deletes them.
bool mailbox_read(Mailbox *mailbox, LetterHandler handle, void *context, Error *error);

// Keeps the stream from expiring, and fails if the reader's connection has fallen silent.
bool mailbox_renew(Mailbox *mailbox, Error *error);

// Queues a letter on `client`. One to a stream that is gone is dropped, with a nil reply.
void mailbox_post(Mailbox *mailbox, Key to, Letter letter);

// Posts `frames`, unless it is empty, and clears it.
void mailbox_post_frames(Mailbox *mailbox, Key to, Id session, Buffer *frames);
