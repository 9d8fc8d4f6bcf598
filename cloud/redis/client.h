// One connection to Redis, for one thread. After a failure, close it. hiredis raises SIGPIPE, so
// the program must handle that signal.
#pragma once

#include <hiredis/hiredis.h>

#include "cloud/redis/address.h"

// {0} is closed.
typedef struct {
    redisContext *context;
    int queued;        // commands whose replies have not been read
    redisReply *reply; // to the latest of those that were waited for
} Client;

// A refused password is ERROR_INPUT; trying again may cure any other failure.
bool client_open(Client *client, const RedisAddress *address, Error *error);
void client_close(Client *client);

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
