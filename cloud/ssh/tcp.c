#include "cloud/ssh/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { CONNECT_SECONDS = 10, TICK_MILLISECONDS = 100, LOOKUP_TICK_MILLISECONDS = 2 };

// getaddrinfo() cannot be interrupted, so it has a thread that may be left behind.
typedef struct {
    char *host;
    char port[16];
    int family;
    struct addrinfo *addresses;
    int code;
    atomic_int holders;
} Lookup;

static void lookup_release(Lookup *lookup) {
    if (atomic_fetch_sub(&lookup->holders, 1) > 1)
        return;
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup->host);
    free(lookup);
}

static void *lookup_main(void *context) {
    Lookup *lookup = context;
    struct addrinfo hints = {
        .ai_family = lookup->family, .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->code = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
    lookup_release(lookup);
    return NULL;
}

static bool lookup_run(Lookup *lookup, Connection *connection, Error *error) {
    pthread_t thread;
    lookup->holders = 2;
    int code = pthread_create(&thread, NULL, lookup_main, lookup);
    if (code != 0) {
        lookup->holders = 1;
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    pthread_detach(thread);
    while (lookup->holders > 1) {
        if (connection_is_cut(connection))
            return error_set(error, ERROR_INTERRUPTED, "stopped");
        connection_wait(connection, NULL, 0, LOOKUP_TICK_MILLISECONDS);
    }
    return lookup->code == 0 || error_set(error, ERROR_SYSTEM, "cannot find the host %s: %s",
                                          lookup->host, gai_strerror(lookup->code));
}

static void set_option(int stream, int level, int name, int value) {
    setsockopt(stream, level, name, &value, sizeof value);
}

static void bound_silence(int stream, double seconds) {
    int probe_seconds = (int)MIN(seconds / 4 + 1, 60);
    set_option(stream, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(stream, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(stream, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
    set_option(stream, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
    set_option(stream, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)(1000 * MIN(seconds, 1e6)));
}

// Returns 0 or an errno.
static int reach(Connection *connection, int stream, const struct addrinfo *address) {
    if (connect(stream, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
        return errno;
    struct pollfd wait = {.fd = stream, .events = POLLOUT};
    for (double end = clock_seconds() + CONNECT_SECONDS; !wait.revents;) {
        if (connection_is_cut(connection) || clock_seconds() > end)
            return ETIMEDOUT;
        connection_wait(connection, &wait, 1, TICK_MILLISECONDS);
    }
    int code = 0;
    return getsockopt(stream, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code}) ? errno
                                                                                      : code;
}

// Returns 0 or an errno.
static int leave_by(int stream, int family, const TcpRoute *route, const Lookup *source) {
    const char *device = route->interface;
    if (device &&
        setsockopt(stream, SOL_SOCKET, SO_BINDTODEVICE, device, (socklen_t)strlen(device)))
        return errno;
    for (const struct addrinfo *at = source ? source->addresses : NULL; at; at = at->ai_next)
        if (at->ai_family == family)
            return bind(stream, at->ai_addr, at->ai_addrlen) ? errno : 0;
    return source ? EADDRNOTAVAIL : 0;
}

static int connect_to_any(Connection *connection, const TcpRoute *route, const Lookup *host,
                          const Lookup *source, Error *error) {
    int code = 0;
    for (const struct addrinfo *at = host->addresses; at; at = at->ai_next) {
        int stream = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        code = stream < 0 ? errno : leave_by(stream, at->ai_family, route, source);
        code = code ? code : reach(connection, stream, at);
        if (code == 0)
            return stream;
        if (stream >= 0)
            close(stream);
    }
    const char *from = route->source ? route->source : route->interface;
    error_set(error, ERROR_SYSTEM, "cannot connect to %s port %d%s%s: %s", route->host, route->port,
              from ? " from " : "", from ? from : "", strerror(code));
    return -1;
}

static Lookup *lookup_new(const char *host, int port, int family) {
    Lookup *lookup = memory_new(1, sizeof *lookup);
    lookup->host = memory_copy_text(host);
    snprintf(lookup->port, sizeof lookup->port, "%d", port);
    lookup->family = family;
    lookup->holders = 1;
    return lookup;
}

int tcp_connect(Connection *connection, const TcpRoute *route, double silence_seconds,
                Error *error) {
    Lookup *host = lookup_new(route->host, route->port, route->family);
    Lookup *source = route->source ? lookup_new(route->source, 0, route->family) : NULL;
    bool found =
        lookup_run(host, connection, error) && (!source || lookup_run(source, connection, error));
    int stream = found ? connect_to_any(connection, route, host, source, error) : -1;
    lookup_release(host);
    if (source)
        lookup_release(source);
    if (stream >= 0)
        bound_silence(stream, silence_seconds);
    return stream;
}
