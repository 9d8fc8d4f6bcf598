#include "cloud/redis/client.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/memory.h"

enum { CONNECT_SECONDS = 3, REPLY_SECONDS = 5, MAX_PAUSE_SECONDS = 2 };

static const double FIRST_PAUSE_SECONDS = 0.1;

static bool reply_is_error(const redisReply *reply, const char *start) {
    return reply && reply->type == REDIS_REPLY_ERROR &&
           strncmp(reply->str, start, strlen(start)) == 0;
}

static bool client_explain_break(const Client *client, Error *error) {
    if (client->context->err == REDIS_ERR_IO && errno == EAGAIN)
        return error_set(error, ERROR_SYSTEM, "Redis has not answered for %d seconds",
                         REPLY_SECONDS);
    return error_set(error, ERROR_SYSTEM, "the connection to Redis broke: %s",
                     client->context->errstr);
}

static bool explain_refusal(const redisReply *reply, Error *error) {
    if (reply_is_error(reply, "NOAUTH"))
        return error_set(error, ERROR_INPUT,
                         "Redis wants a password; give it with --redis-password-file FILE or "
                         "in " REDIS_PASSWORD_VARIABLE);
    if (reply_is_error(reply, "OOM"))
        return error_set(error, ERROR_SYSTEM, "Redis is full (OOM); raise its maxmemory");
    if (reply_is_error(reply, "NOGROUP") || reply_is_error(reply, "UNBLOCKED"))
        return error_set(error, ERROR_SYSTEM, "a stream was closed, or Redis has lost its data");
    return error_set(error, ERROR_SYSTEM, "Redis answered: %.300s", reply->str);
}

// The reply is never quoted: one to an unknown command repeats the arguments.
static bool client_log_in(Client *client, const RedisAddress *address, Error *error) {
    if (address->user[0])
        client_queue(client, "AUTH %s %s", address->user, address->password);
    else if (address->password[0])
        client_queue(client, "AUTH %s", address->password);
    if (!client_wait(client, error) && client->context->err)
        return false;
    if (reply_is_error(client->reply, "WRONGPASS"))
        return error_set(error, ERROR_INPUT,
                         "Redis refused the password; check the URL, --redis-password-file "
                         "or " REDIS_PASSWORD_VARIABLE);
    return client_call(client, error, "PING"); // a server that needs no password will do
}

bool client_open(Client *client, const RedisAddress *address, Error *error) {
    redisContext *context = redisConnectWithTimeout(address->host, address->port,
                                                    (struct timeval){.tv_sec = CONNECT_SECONDS});
    if (!context)
        memory_exhausted();
    *client = (Client){.context = context};
    if (context->err ||
        redisSetTimeout(context, (struct timeval){.tv_sec = REPLY_SECONDS}) != REDIS_OK) {
        error_set(error, ERROR_SYSTEM, "cannot connect to Redis: %s", context->errstr);
    } else {
        fcntl(context->fd, F_SETFD, FD_CLOEXEC);
        if (client_log_in(client, address, error))
            return true;
    }
    client_close(client);
    return false;
}

void client_close(Client *client) {
    freeReplyObject(client->reply);
    redisFree(client->context);
    *client = (Client){0};
}

static void client_count_queued(Client *client, int status) {
    if (status != REDIS_OK)
        memory_exhausted();
    client->queued++;
}

void client_queue(Client *client, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    client_count_queued(client, redisvAppendCommand(client->context, format, arguments));
    va_end(arguments);
}

void client_queue_words(Client *client, int count, const char **words) {
    client_count_queued(client, redisAppendCommandArgv(client->context, count, words, NULL));
}

bool client_send(Client *client, Error *error) {
    for (int done = 0; !done;)
        if (redisBufferWrite(client->context, &done) != REDIS_OK)
            return client_explain_break(client, error);
    return true;
}

bool client_wait(Client *client, Error *error) {
    bool ok = true;
    for (; client->queued > 0; client->queued--) {
        void *reply;
        if (redisGetReply(client->context, &reply) != REDIS_OK)
            return client_explain_break(client, error);
        freeReplyObject(client->reply);
        client->reply = reply;
        if (ok && client->reply->type == REDIS_REPLY_ERROR)
            ok = explain_refusal(client->reply, error);
    }
    return ok;
}

const redisReply *client_call(Client *client, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    client_count_queued(client, redisvAppendCommand(client->context, format, arguments));
    va_end(arguments);
    return client_wait(client, error) ? client->reply : NULL;
}

const redisReply *reply_element(const redisReply *reply, size_t index) {
    return reply && index < reply->elements ? reply->element[index] : NULL;
}

const char *reply_text(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element ? element->str : NULL;
}

double client_back_off(double seconds) {
    return MIN(MAX(2 * seconds, FIRST_PAUSE_SECONDS), MAX_PAUSE_SECONDS);
}
