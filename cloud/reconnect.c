#include "cloud/reconnect.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/protocol/channel.h"

enum { BACKLOG_BYTES = 1 << 18, READ_BYTES = 1 << 16, TICK_MILLISECONDS = 100 };

// In seconds. A worker that did start is tried again sooner than a host that does not answer.
static const double FIRST_PAUSE = 0.1, LONGEST_PAUSE = 30, LONGEST_RESTART_PAUSE = 2;
static const double STEADY_SECONDS = 10; // a worker that lasts this long resets the pause
static const double PARTING_SECONDS = 2;

typedef struct {
    int socket; // to the farm, or -1
    bool dropped, spoken, failed;
    double attached;
    Parser parser; // only whole frames go on, so that the cause of a loss can follow the last one
    Error failure;
    Buffer incoming, outgoing;
} Connection;

struct Line {
    Farm *farm;
    char *name;
    Dial dial;
    void *context;
    pthread_t thread;
    int waker;
    atomic_bool ending, redialling;
    bool has_served; // on any connection so far
    Connection now;
};

static bool line_is_interrupted(const Line *line) {
    return line->ending || line->redialling;
}

bool line_is_cut(const Line *line) {
    return line_is_interrupted(line) || line->now.dropped || line->now.failed;
}

static void line_attach(Line *line) {
    Connection *now = &line->now;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
        now->failed = true;
        error_errno(&now->failure, "cannot make a socket pair");
        return;
    }
    now->socket = ends[0];
    now->attached = clock_seconds();
    now->dropped = !farm_attach(line->farm, line->name, ends[1]);
}

static void connection_send(Connection *now) {
    if (now->socket < 0 || now->incoming.size == 0)
        return;
    ssize_t sent = send(now->socket, now->incoming.data, now->incoming.size, MSG_NOSIGNAL);
    if (sent > 0)
        buffer_drop_front(&now->incoming, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        now->dropped = true;
}

static void connection_receive(Connection *now) {
    uint8_t bytes[READ_BYTES];
    ssize_t size = recv(now->socket, bytes, sizeof bytes, 0);
    if (size > 0)
        buffer_put(&now->outgoing, bytes, (size_t)size);
    else if (size == 0 || (errno != EAGAIN && errno != EINTR))
        now->dropped = true;
}

void line_wait(Line *line, struct pollfd *waits, int count, int milliseconds) {
    Connection *now = &line->now;
    int events =
        (now->outgoing.size < BACKLOG_BYTES ? POLLIN : 0) | (now->incoming.size > 0 ? POLLOUT : 0);
    struct pollfd all[2 + LINE_MAX_WAITS] = {
        {.fd = line->waker, .events = POLLIN},
        {.fd = now->dropped ? -1 : now->socket, .events = (short)events},
    };
    for (int i = 0; i < count; i++)
        all[2 + i] = (struct pollfd){.fd = waits[i].fd, .events = waits[i].events};
    poll(all, 2 + (nfds_t)count, milliseconds);
    for (int i = 0; i < count; i++)
        waits[i].revents = all[2 + i].revents;
    if (all[0].revents)
        waker_clear(line->waker);
    if (all[1].revents & ~POLLOUT)
        connection_receive(now);
    connection_send(now);
}

Buffer *line_outgoing(Line *line) {
    return &line->now.outgoing;
}

void line_deliver(Line *line, const void *data, size_t size) {
    Connection *now = &line->now;
    if (now->failed)
        return;
    parser_feed(&now->parser, data, size);
    Frame frame;
    ParseResult result;
    while ((result = parser_next(&now->parser, &frame, &now->failure)) == PARSE_FRAME) {
        buffer_put(&now->incoming, frame.payload.data - FRAME_HEADER_BYTES,
                   FRAME_HEADER_BYTES + frame.payload.left);
        now->spoken = true;
    }
    now->failed = result == PARSE_FAILED;
    if (now->spoken && now->socket < 0)
        line_attach(line);
    connection_send(now);
}

bool line_has_room(const Line *line) {
    return line->now.incoming.size < BACKLOG_BYTES;
}

bool line_has_spoken(const Line *line) {
    return line->now.spoken;
}

// The cause goes to the farm as the worker's last message. It thus follows the last results, and a
// loss is counted once even if the farm has noticed it too.
static void line_part(Line *line, const Error *cause) {
    Connection *now = &line->now;
    message_encode(&(Message){.type = MESSAGE_ERROR, .error = *cause}, &now->incoming);
    double deadline = clock_seconds() + PARTING_SECONDS;
    while (!now->dropped && clock_seconds() < deadline) {
        buffer_clear(&now->outgoing);
        line_wait(line, NULL, 0, TICK_MILLISECONDS);
    }
    close(now->socket);
}

static void line_explain(const Line *line, Error *cause) {
    if (line_is_interrupted(line))
        error_set(cause, ERROR_INTERRUPTED, "it is no longer wanted");
    else if (line->now.failed)
        *cause = line->now.failure;
    else if (parser_is_mid_frame(&line->now.parser))
        error_prefix(cause, "its output ended in the middle of a message");
}

// Returns the seconds for which a worker was there, or -1 if none spoke.
static double line_connect(Line *line) {
    Connection *now = &line->now;
    Error cause = {ERROR_SYSTEM, "its connection closed"};
    line->dial(line->context, line, &cause);
    line_explain(line, &cause);
    // A setup that has worked is not mistaken: its host may be halfway through a restart.
    bool is_mistake = cause.kind == ERROR_INPUT && !line->has_served;
    line->has_served |= now->spoken;
    if (now->socket >= 0)
        line_part(line, &cause);
    else if (cause.kind != ERROR_INTERRUPTED)
        farm_report(line->farm, line->name, is_mistake ? WORKER_SET_ASIDE : WORKER_LOST, &cause);
    double lasted = now->spoken ? clock_seconds() - now->attached : -1;
    parser_free(&now->parser);
    buffer_free(&now->incoming);
    buffer_free(&now->outgoing);
    *now = (Connection){.socket = -1};
    return lasted;
}

static void *line_main(void *context) {
    Line *line = context;
    double pause = FIRST_PAUSE;
    while (!line->ending && farm_worker_state(line->farm, line->name) != WORKER_SET_ASIDE) {
        bool afresh = atomic_exchange(&line->redialling, false);
        double lasted = line_connect(line);
        if (afresh || lasted > STEADY_SECONDS)
            pause = FIRST_PAUSE;
        pause = MIN(pause, lasted < 0 ? LONGEST_PAUSE : LONGEST_RESTART_PAUSE);
        double end = clock_seconds() + pause;
        while (!line_is_interrupted(line) && clock_seconds() < end)
            line_wait(line, NULL, 0, TICK_MILLISECONDS);
        pause *= 2;
    }
    return NULL;
}

static void line_free(Line *line) {
    if (line->waker >= 0)
        close(line->waker);
    free(line->name);
    free(line);
}

Line *line_start(Farm *farm, const char *name, Dial dial, void *context, Error *error) {
    Line *line = memory_new(1, sizeof *line);
    line->farm = farm;
    line->name = memory_copy_text(name);
    line->dial = dial;
    line->context = context;
    line->now.socket = -1;
    line->waker = waker_open(error);
    if (line->waker >= 0) {
        farm_report(farm, name, WORKER_CONNECTING, NULL);
        int code = pthread_create(&line->thread, NULL, line_main, line);
        if (code == 0)
            return line;
        error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    line_free(line);
    return NULL;
}

void line_redial(Line *line) {
    line->redialling = true;
    waker_wake(line->waker);
}

void line_hang_up(Line *line) {
    line->ending = true;
    waker_wake(line->waker);
}

void line_stop(Line *line) {
    line_hang_up(line);
    pthread_join(line->thread, NULL);
    line_free(line);
}
