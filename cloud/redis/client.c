#include "cloud/redis/client.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/refusal.h"

enum { REPLY_SECONDS = 5, HURRIED_SECONDS = 1, TICK_MILLISECONDS = 50, MAX_PAUSE_SECONDS = 2 };

static const double FIRST_PAUSE_SECONDS = 0.1;

static bool reply_starts(const redisReply *reply, const char *start) {
    return strncmp(reply->str, start, strlen(start)) == 0;
}

static bool explain_break(const char *cause, Error *error) {
    return error_set(error, ERROR_SYSTEM, "the connection to Redis broke: %s", cause);
}

bool client_is_hurried(const Client *client) {
    return *client->hurry.stop || (client->hurry.done && *client->hurry.done);
}

// Every wait for Redis is this one.
static bool client_poll(Client *client, short events, Error *error) {
    struct pollfd wait = {.fd = client->context->fd, .events = events};
    for (double start = clock_seconds(); client->silence == 0;) {
        double waited = clock_seconds() - start; // before the look, as we may be stopped after it
        if (poll(&wait, 1, TICK_MILLISECONDS) > 0)
            return true;
        int limit = client_is_hurried(client) ? HURRIED_SECONDS : REPLY_SECONDS;
        if (waited >= limit)
            client->silence = limit;
    }
    return error_set(error, ERROR_SYSTEM, "Redis has not answered for %d second%s", client->silence,
                     client->silence == 1 ? "" : "s");
}

static bool client_connect(Client *client, Error *error) {
    const redisContext *context = client->context;
    if (context->err)
        return error_set(error, ERROR_SYSTEM, "%s", context->errstr);
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (!client_poll(client, POLLOUT, error))
        return false;
    int code = 0;
    getsockopt(context->fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    return code == 0 || error_set(error, ERROR_SYSTEM, "%s", strerror(code));
}

static bool explain_login(const RedisAddress *address, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "Redis refused the %spassword; check the URL, --redis-password-file "
                     "or " REDIS_PASSWORD_VARIABLE,
                     address->user[0] ? "user's name or " : "");
}

// A server that needs no password will do, though it refuses AUTH.
static bool client_log_in(Client *client, const RedisAddress *address, Error *error) {
    if (address->user[0])
        client_queue(client, "AUTH %s %s", address->user, address->password);
    else if (address->password[0])
        client_queue(client, "AUTH %s", address->password);
    bool is_refused = !client_wait(client, error);
    if (is_refused && !client->reply)
        return false;
    if (is_refused && reply_starts(client->reply, "WRONGPASS"))
        return explain_login(address, error);
    if (is_refused && (reply_starts(client->reply, "ERR max number of clients") ||
                       reply_starts(client->reply, "DENIED")))
        return false;                       // Redis says these to every newcomer, and hangs up
    if (client_call(client, error, "PING")) // other replies to AUTH may repeat the password
        return true;
    return is_refused && error->kind == ERROR_INPUT ? explain_login(address, error) : false;
}

bool client_open(Client *client, const RedisAddress *address, Hurry hurry, Error *error) {
    *client = (Client){redisConnectNonBlock(address->host, address->port), .hurry = hurry};
    if (!client->context)
        memory_exhausted();
    return client_connect(client, error) ? client_log_in(client, address, error)
                                         : error_prefix(error, "cannot connect to Redis");
}

void client_close(Client *client) {
    freeReplyObject(client->reply);
    redisFree(client->context);
    buffer_free(&client->unsent);
    *client = (Client){0};
}

static void client_take_command(Client *client, char *command, long long size) {
    if (size < 0)
        memory_exhausted();
    buffer_put(&client->unsent, command, (size_t)size);
    redisFreeCommand(command);
    client->queued++;
}

static void client_queue_list(Client *client, const char *format, va_list arguments) {
    char *command = NULL;
    long long size = redisvFormatCommand(&command, format, arguments);
    client_take_command(client, command, size);
}

void client_queue(Client *client, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    client_queue_list(client, format, arguments);
    va_end(arguments);
}

void client_queue_words(Client *client, int count, const char **words) {
    char *command = NULL;
    long long size = redisFormatCommandArgv(&command, count, words, NULL);
    client_take_command(client, command, size);
}

// Not hiredis's own writing, which moves all that is left of a model after each partial write.
bool client_send(Client *client, Error *error) {
    Buffer *unsent = &client->unsent;
    for (size_t done = 0; done < unsent->size;) {
        ssize_t sent =
            send(client->context->fd, unsent->data + done, unsent->size - done, MSG_NOSIGNAL);
        if (sent >= 0) {
            done += (size_t)sent;
        } else if (!(errno == EAGAIN ? client_poll(client, POLLOUT, error)
                                     : explain_break(strerror(errno), error))) {
            buffer_drop_front(unsent, done);
            return false;
        }
    }
    buffer_free(unsent);
    return true;
}

static bool client_read_reply(Client *client, Error *error) {
    redisContext *context = client->context;
    void *reply = NULL;
    while (!context->err && redisGetReplyFromReader(context, &reply) == REDIS_OK && !reply) {
        if (!client_poll(client, POLLIN, error))
            return false;
        redisBufferRead(context);
    }
    if (!reply)
        return explain_break(context->errstr, error);
    freeReplyObject(client->reply);
    client->reply = reply;
    return true;
}

bool client_wait(Client *client, Error *error) {
    if (!client_send(client, error))
        return false;
    bool ok = true;
    for (; client->queued > 0; client->queued--) {
        Error broken; // a Redis that refuses and hangs up has said more than that
        if (!client_read_reply(client, ok ? error : &broken))
            return false;
        if (ok && client->reply->type == REDIS_REPLY_ERROR)
            ok = refusal_explain(client->reply->str, error);
    }
    return ok;
}

const redisReply *client_call(Client *client, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    client_queue_list(client, format, arguments);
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
