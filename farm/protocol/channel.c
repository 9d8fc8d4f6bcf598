#include "farm/protocol/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

enum { READ_BYTES = 1 << 16 };

Channel channel_open(int input, int output) {
    fcntl(input, F_SETFL, fcntl(input, F_GETFL) | O_NONBLOCK);
    fcntl(output, F_SETFL, fcntl(output, F_GETFL) | O_NONBLOCK);
    return (Channel){.input = input, .output = output, .spoken = clock_seconds()};
}

void channel_free(Channel *channel) {
    parser_free(&channel->parser);
    buffer_free(&channel->unsent);
}

void channel_send(Channel *channel, const Message *message) {
    message_encode(message, &channel->unsent);
    channel->spoken = clock_seconds();
}

bool channel_is_due_beat(const Channel *channel) {
    return channel->unsent.size == 0 && clock_seconds() - channel->spoken >= HEARTBEAT_SECONDS;
}

void channel_beat(Channel *channel, uint64_t progress) {
    if (channel_is_due_beat(channel))
        channel_send(channel, &(Message){.type = MESSAGE_HEARTBEAT, .progress = progress});
}

// Pipes have no MSG_NOSIGNAL, so the signal is held back for this thread and then discarded.
static ssize_t write_to_pipe(int descriptor, const Buffer *bytes) {
    sigset_t broken, usual;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &usual);
    ssize_t written = write(descriptor, bytes->data, bytes->size);
    int cause = errno;
    sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    errno = cause;
    return written;
}

bool channel_flush(Channel *channel, Error *error) {
    Buffer *unsent = &channel->unsent;
    if (unsent->size == 0)
        return true;
    ssize_t written = send(channel->output, unsent->data, unsent->size, MSG_NOSIGNAL);
    if (written < 0 && errno == ENOTSOCK)
        written = write_to_pipe(channel->output, unsent);
    if (written >= 0)
        buffer_drop_front(unsent, (size_t)written);
    else if (errno == EPIPE || errno == ECONNRESET)
        buffer_clear(unsent);
    else if (errno != EAGAIN && errno != EINTR)
        return error_errno(error, "cannot send");
    return true;
}

bool channel_receive(Channel *channel, MessageHandler handle, void *context, Error *error) {
    uint8_t bytes[READ_BYTES];
    ssize_t size = read(channel->input, bytes, sizeof bytes);
    if (size < 0 && errno != ECONNRESET)
        return errno == EAGAIN || errno == EINTR || error_errno(error, "cannot receive");
    if (size <= 0) {
        channel->ended = true;
        return !parser_is_mid_frame(&channel->parser) ||
               error_set(error, ERROR_SYSTEM, "the connection ended in the middle of a message");
    }
    parser_feed(&channel->parser, bytes, (size_t)size);
    Frame frame;
    ParseResult result;
    while ((result = parser_next(&channel->parser, &frame, error)) == PARSE_FRAME) {
        Message message;
        if (!message_decode(frame, &message, error) || !handle(context, &message, error))
            return false;
    }
    return result == PARSE_MORE;
}

bool wait_for_any(struct pollfd *waits, size_t count, int milliseconds) {
    if (poll(waits, count, milliseconds) >= 0)
        return true;
    if (errno != EINTR)
        clock_sleep(milliseconds / 1e3);
    return false;
}

int waker_open(Error *error) {
    int waker = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (waker < 0)
        error_errno(error, "cannot make an event descriptor");
    return waker;
}

void waker_wake(int waker) {
    eventfd_write(waker, 1);
}

void waker_clear(int waker) {
    eventfd_t count;
    eventfd_read(waker, &count);
}
