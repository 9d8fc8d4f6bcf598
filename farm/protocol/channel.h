// Messages over file descriptors, for a poll() loop: nothing here blocks or raises SIGPIPE.
#pragma once

#include <poll.h>

#include "farm/protocol/protocol.h"

typedef struct {
    int input, output; // borrowed, and possibly the same
    Parser parser;
    Buffer unsent;
    bool ended;    // the other side has closed
    double spoken; // when a message was last queued
} Channel;

// Makes the descriptors non-blocking.
Channel channel_open(int input, int output);
void channel_free(Channel *channel);

void channel_send(Channel *channel, const Message *message);
bool channel_is_due_beat(const Channel *channel);
void channel_beat(Channel *channel, uint64_t progress); // a heartbeat, if one is due

// Writes what the descriptor will take. If the other side has closed, output is dropped without an
// error, so that its last words can still be read.
bool channel_flush(Channel *channel, Error *error);

typedef bool (*MessageHandler)(void *context, const Message *message, Error *error);

// Reads once and handles every whole message. A clean end of input only sets `ended`.
bool channel_receive(Channel *channel, MessageHandler handle, void *context, Error *error);

// poll(), false if it failed. It then pauses, unless for a signal, so that a loop does not spin.
bool wait_for_any(struct pollfd *waits, size_t count, int milliseconds);

// A descriptor that any thread can make readable, to end another's poll(). -1 on failure.
int waker_open(Error *error);
void waker_wake(int waker);
void waker_clear(int waker);
