#include "farm/blobs/relay_transfer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/blobs/decoder.h"

enum { SLICE_MILLISECONDS = 50, BACKLOG = 8, SLOWEST_BYTES_PER_SECOND = 1 << 20 };

typedef struct {
    int socket;
    double timeout;  // seconds without a byte
    double deadline; // on clock_seconds()
    const atomic_bool *stop;
} Wire;

static double relay_timeout(const RelayTransfer *relay) {
    return relay->timeout_milliseconds / 1000.0;
}

double relay_seconds(const RelayTransfer *relay) {
    return 2 * relay_timeout(relay) + (double)relay->size / SLOWEST_BYTES_PER_SECOND;
}

static Wire wire_of(int socket, const RelayTransfer *relay, const atomic_bool *stop) {
    return (Wire){socket, relay_timeout(relay), clock_seconds() + relay_seconds(relay), stop};
}

static bool wire_wait(const Wire *wire, short events, Error *error) {
    double start = clock_seconds();
    for (;;) {
        double now = clock_seconds();
        if (*wire->stop)
            return error_set(error, ERROR_INTERRUPTED, "it was cancelled");
        if (now > wire->deadline)
            return error_set(error, ERROR_SYSTEM, "it took too long");
        int ready =
            poll(&(struct pollfd){.fd = wire->socket, .events = events}, 1, SLICE_MILLISECONDS);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return error_errno(error, "cannot wait");
        if (now - start > wire->timeout)
            return error_set(error, ERROR_SYSTEM, "no answer for %g seconds", wire->timeout);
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

// *size may come out as 0. `before` is the count of earlier bytes, for a message.
static bool wire_receive_some(const Wire *wire, uint8_t *data, size_t room, size_t before,
                              size_t *size, Error *error) {
    if (!wire_wait(wire, POLLIN, error))
        return false;
    ssize_t received = recv(wire->socket, data, room, 0);
    if (received == 0)
        return error_set(error, ERROR_SYSTEM, "the connection closed after %zu bytes", before);
    if (received < 0 && errno != EAGAIN)
        return error_errno(error, "cannot receive");
    *size = (size_t)MAX(received, 0);
    return true;
}

static bool wire_receive(const Wire *wire, uint8_t *data, size_t size, Error *error) {
    for (size_t done = 0, part = 0; done < size; done += part)
        if (!wire_receive_some(wire, data + done, size - done, done, &part, error))
            return false;
    return true;
}

static int socket_open(const RelayTransfer *relay, SocketAddress *address, Error *error) {
    if (!socket_address_parse(relay->address, relay->port, address, error))
        return -1;
    int opened = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0)
        error_errno(error, "cannot make a socket");
    return opened;
}

int relay_listen(RelayTransfer *relay, Error *error) {
    SocketAddress address;
    socklen_t size = sizeof address;
    int listener = socket_open(relay, &address, error);
    if (listener < 0)
        return -1;
    if (bind(listener, &address.any, size) != 0 || listen(listener, BACKLOG) != 0 ||
        getsockname(listener, &address.any, &size) != 0) {
        error_errno(error, "cannot listen on %s", relay->address);
        close(listener);
        return -1;
    }
    relay->port =
        ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    return listener;
}

// The receiver speaks at once, so a silent stranger is given little of the transfer's time.
static bool caller_is_receiver(int caller, const RelayTransfer *relay, const atomic_bool *stop,
                               bool *has_base) {
    Wire wire = wire_of(caller, relay, stop);
    wire.deadline = clock_seconds() + wire.timeout / 4;
    struct {
        Token token;
        uint8_t has_base;
    } request = {0};
    Error ignored;
    bool ok = wire_receive(&wire, (uint8_t *)&request, sizeof(Token) + 1, &ignored) &&
              token_equal(request.token, relay->token);
    *has_base = request.has_base;
    return ok;
}

// Waits longer than the receiver does, which knows better why a call fails.
static int accept_receiver(int listener, const RelayTransfer *relay, const atomic_bool *stop,
                           bool *has_base, Error *error) {
    double seconds = 2 * relay_timeout(relay);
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
        if (caller_is_receiver(caller, relay, stop, has_base))
            return caller;
        close(caller);
    }
    error_prefix(error, "the receiver did not call");
    return -1;
}

static bool wire_send_encoding(const Wire *wire, Encoding *encoding, Error *error) {
    Buffer bytes = {0};
    bool ok = true, more = true;
    for (size_t sent = 0; ok && more; sent += bytes.size) {
        buffer_clear(&bytes);
        more = encoding_read(encoding, sent, &bytes);
        ok = wire_send(wire, bytes.data, bytes.size, error);
    }
    buffer_free(&bytes);
    return ok;
}

bool relay_serve(int listener, const RelayTransfer *relay, Blob *blob, MemoryCache *cache,
                 const atomic_bool *stop, Error *error) {
    bool has_base = false;
    Wire wire = wire_of(accept_receiver(listener, relay, stop, &has_base, error), relay, stop);
    close(listener);
    if (wire.socket < 0)
        return false;
    Blob *base = has_base ? memory_cache_get(cache, relay->base) : NULL;
    Encoding *encoding = memory_cache_encode(cache, blob, base);
    bool ok = wire_send_encoding(&wire, encoding, error);
    encoding_release(encoding);
    blob_release(base);
    close(wire.socket);
    return ok;
}

// A failure to connect that comes later than the call shows in the first send.
static bool wire_call(const Wire *wire, const SocketAddress *address, const RelayTransfer *relay,
                      bool has_base, Error *error) {
    uint8_t request[sizeof(Token) + 1] = {[sizeof(Token)] = has_base};
    memcpy(request, &relay->token, sizeof(Token));
    bool begun = connect(wire->socket, &address->any, sizeof *address) == 0 ||
                 errno == EINPROGRESS || error_errno(error, "cannot connect");
    return (begun && wire_send(wire, request, sizeof request, error)) ||
           error_prefix(error, "cannot reach port %d of %s", relay->port, relay->address);
}

static bool wire_decode(const Wire *wire, Decoder *decoder, Error *error) {
    uint8_t bytes[1 << 16];
    for (size_t done = 0; !decoder_blob(decoder);) {
        size_t size = 0;
        if (!wire_receive_some(wire, bytes, sizeof bytes, done, &size, error) ||
            (size > 0 && !decoder_feed(decoder, reader_of(bytes, size), error)))
            return false;
        done += size;
    }
    return true;
}

Blob *relay_fetch(const RelayTransfer *relay, MemoryCache *cache, const atomic_bool *stop,
                  Error *error) {
    SocketAddress address;
    Wire wire = wire_of(socket_open(relay, &address, error), relay, stop);
    if (wire.socket < 0)
        return NULL;
    Blob *base = memory_cache_get(cache, relay->base), *blob = NULL;
    if (base)
        memory_cache_pin(cache, base);
    Decoder *decoder = decoder_new(relay->hash, relay->size, cache);
    if (wire_call(&wire, &address, relay, base != NULL, error) &&
        wire_decode(&wire, decoder, error)) {
        decoder_store(decoder);
        blob = blob_retain(decoder_blob(decoder));
    }
    close(wire.socket);
    decoder_free(decoder);
    if (base)
        memory_cache_unpin(cache, relay->base);
    blob_release(base);
    return blob;
}
