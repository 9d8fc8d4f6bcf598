// One command on an SSH connection.
#pragma once

#include <libssh/callbacks.h>

#include "base/process/stderr_tail.h"
#include "cloud/ssh/session.h"

// The caller sets the first three fields and zeroes the rest. It must then stay in its place.
typedef struct {
    Session *session;
    void (*take)(void *context, const uint8_t *data, size_t size); // its standard output
    void *context;

    ssh_channel channel;
    ssh_event events; // ssh_event_dopoll() takes in what has come
    struct ssh_channel_callbacks_struct callbacks;
    bool is_polled, closed;
    int exit_code; // or -1
    char signal[16];
    Buffer tail; // of its standard error
} Shell;

// Use shell_close() whatever the result.
bool shell_open(Shell *shell, const char *command, Error *error);
void shell_close(Shell *shell);

// Returns how much went. The channel's window bounds what libssh holds.
size_t shell_write(Shell *shell, const uint8_t *data, size_t size);

bool shell_is_connected(const Shell *shell, Error *error);
