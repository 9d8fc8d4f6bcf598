#include "farm/blobs/relay_transfer.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { SLICE_MILLISECONDS = 50, BACKLOG = 8, SLOWEST_BYTES_PER_SECOND = 1 << 20 };

typedef struct {
    int socket;
    double patience; // seconds without a byte
    double deadline; // on clock_seconds()
    const atomic_bool *stop;
} Wire;

static double handover_patience(const Handover *handover) {
    return handover->patience_milliseconds / 1000.0;
}

double handover_seconds(const Handover *handover) {
    return 2 * handover_patience(handover) + (double)handover->size / SLOWEST_BYTES_PER_SECOND;
}

static Wire wire_of(int socket, const Handover *handover, const atomic_bool *stop) {
    return (Wire){socket, handover_patience(handover), clock_seconds() + handover_seconds(handover),
                  stop};
}

static bool wire_wait(const Wire *wire, short events, Error *error) {
    double start = clock_seconds();
    for (;;) {
        double now = clock_seconds();
        if (*wire->stop)
            return error_set(error, ERROR_INTERRUPTED, "it was called off");
        if (now > wire->deadline)
            return error_set(error, ERROR_SYSTEM, "it took too long");
        int ready =
            poll(&(struct pollfd){.fd = wire->socket, .events = events}, 1, SLICE_MILLISECONDS);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return error_errno(error, "cannot wait");
        if (now - start > wire->patience)
            return error_set(error, ERROR_SYSTEM, "no answer for %g seconds", wire->patience);
    }
}

static bool wire_send(const Wire *wire, const uint8_t *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        if (!wire_wait(wire, POLLOUT, error))
            return false;
        ssize_t sent = send(wire->socket, data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return error_errno(error, "cannot send");
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

static bool wire_receive(const Wire *wire, uint8_t *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        if (!wire_wait(wire, POLLIN, error))
            return false;
        ssize_t received = recv(wire->socket, data + done, size - done, 0);
        if (received == 0)
            return error_set(error, ERROR_SYSTEM, "the connection closed after %zu of %zu bytes",
                             done, size);
        if (received < 0 && errno != EAGAIN)
            return error_errno(error, "cannot receive");
        done += (size_t)MAX(received, 0);
    }
    return true;
}

static int socket_open(const Handover *handover, SocketAddress *address, Error *error) {
    if (!socket_address_parse(handover->address, handover->port, address, error))
        return -1;
    int opened = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0)
        error_errno(error, "cannot make a socket");
    return opened;
}

int handover_listen(Handover *handover, Error *error) {
    SocketAddress address;
    socklen_t size = sizeof address;
    int listener = socket_open(handover, &address, error);
    if (listener < 0)
        return -1;
    if (bind(listener, &address.any, size) != 0 || listen(listener, BACKLOG) != 0 ||
        getsockname(listener, &address.any, &size) != 0) {
        error_errno(error, "cannot listen on %s", handover->address);
        close(listener);
        return -1;
    }
    handover->port =
        ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    return listener;
}

// The receiver speaks at once, so a silent stranger is given little of the handover's time.
static bool caller_has_token(int caller, const Handover *handover, const atomic_bool *stop) {
    Wire wire = wire_of(caller, handover, stop);
    wire.deadline = clock_seconds() + wire.patience / 4;
    Token token = {0};
    Error ignored;
    return wire_receive(&wire, token.bytes, sizeof token.bytes, &ignored) &&
           token_equal(token, handover->token);
}

// Waits longer than the receiver does, which knows better why a call fails.
static int accept_receiver(int listener, const Handover *handover, const atomic_bool *stop,
                           Error *error) {
    double seconds = 2 * handover_patience(handover);
    Wire wire = {listener, seconds, clock_seconds() + seconds, stop};
    while (wire_wait(&wire, POLLIN, error)) {
        int caller = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (caller < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
            continue;
        // Without a free descriptor, the call would stay in the queue and wake us for ever.
        if (caller < 0) {
            error_errno(error, "cannot take the receiver's call");
            return -1;
        }
        if (caller_has_token(caller, handover, stop))
            return caller;
        close(caller);
    }
    error_prefix(error, "the receiver did not call");
    return -1;
}

bool handover_serve(int listener, const Handover *handover, const Model *model,
                    const atomic_bool *stop, Error *error) {
    Wire wire = wire_of(accept_receiver(listener, handover, stop, error), handover, stop);
    close(listener);
    if (wire.socket < 0)
        return false;
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    bool ok = wire_send(&wire, packed, size, error);
    close(wire.socket);
    return ok;
}

Model *model_unpack_expected(const Buffer *packed, Hash hash, Error *error) {
    Model *model = model_unpack(packed->data, packed->size, error);
    if (model && hash_equal(model_hash(model), hash))
        return model;
    if (model || !hash_equal(hash_of(packed->data, packed->size), hash))
        error_set(error, ERROR_SYSTEM, "the bytes do not match their hash");
    model_release(model);
    return NULL;
}

// A failure to connect that comes later than the call shows in the first send.
static bool wire_call(const Wire *wire, const SocketAddress *address, const Handover *handover,
                      Error *error) {
    bool begun = connect(wire->socket, &address->any, sizeof *address) == 0 ||
                 errno == EINPROGRESS || error_errno(error, "cannot connect");
    return (begun && wire_send(wire, handover->token.bytes, sizeof handover->token.bytes, error)) ||
           error_prefix(error, "cannot reach port %d of %s", handover->port, handover->address);
}

Model *handover_fetch(const Handover *handover, const atomic_bool *stop, Error *error) {
    SocketAddress address;
    Wire wire = wire_of(socket_open(handover, &address, error), handover, stop);
    if (wire.socket < 0)
        return NULL;
    Buffer packed = {0};
    bool ok = wire_call(&wire, &address, handover, error) &&
              wire_receive(&wire, buffer_extend(&packed, handover->size), handover->size, error);
    close(wire.socket);
    Model *model = ok ? model_unpack_expected(&packed, handover->hash, error) : NULL;
    buffer_free(&packed);
    return model;
}
