// One connection to Redis, for one thread at a time. After a failure, close it.
#pragma once

#include <hiredis/hiredis.h>

#include "base/bytes.h"
#include "cloud/redis/address.h"

// Once either flag is set, a silent Redis is given up after one second instead of five.
typedef struct {
    const atomic_bool *stop; // the user's
    const atomic_bool *done; // the owner's; may be NULL
} Hurry;

// {0} is closed.
typedef struct {
    redisContext *context;
    Hurry hurry;
    Buffer unsent;
    int queued;        // commands whose replies have not been read
    redisReply *reply; // to the latest of those that were waited for

    // The seconds after which Redis was given up, or 0. From then on every wait fails at once, but
    // commands are still sent as far as the socket takes them, for a Redis that wakes up.
    int silence;
} Client;

// Leaves the client to be closed, even if it fails. A refused password is ERROR_INPUT; trying again
// may cure any other failure.
bool client_open(Client *client, const RedisAddress *address, Hurry hurry, Error *error);
void client_close(Client *client);

bool client_is_hurried(const Client *client);

// The format is hiredis's, where %b takes a pointer and a size. Nothing is sent yet.
void client_queue(Client *client, const char *format, ...);
void client_queue_words(Client *client, int count, const char **words);

// Sends what is queued.
bool client_send(Client *client, Error *error);

// Sends what is queued and reads every reply, failing if any is an error.
bool client_wait(Client *client, Error *error);

// Queues and waits. The reply lasts until the next wait.
const redisReply *client_call(Client *client, Error *error, const char *format, ...);

// Whatever answers on Redis's port may give any shape, so replies are taken apart with these two.
// Both accept NULL, and give it unless there is such an element, or such a string.
const redisReply *reply_element(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply, size_t index);

// How long to pause after a failure, given the pause before it or 0.
double client_back_off(double seconds);
