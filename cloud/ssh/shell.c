#include "cloud/ssh/shell.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { WRITE_BYTES = 1 << 16 };

static int on_data(ssh_session ssh, ssh_channel channel, void *data, uint32_t size, int is_error,
                   void *context) {
    (void)ssh, (void)channel;
    Shell *shell = context;
    if (is_error)
        stderr_tail_add(&shell->tail, data, size);
    else
        shell->take(shell->context, data, size);
    return (int)size;
}

static void on_close(ssh_session ssh, ssh_channel channel, void *context) {
    (void)ssh, (void)channel;
    ((Shell *)context)->closed = true;
}

static void on_exit_code(ssh_session ssh, ssh_channel channel, int code, void *context) {
    (void)ssh, (void)channel;
    ((Shell *)context)->exit_code = code;
}

static void on_signal(ssh_session ssh, ssh_channel channel, const char *name, int dumped,
                      const char *message, const char *language, void *context) {
    (void)ssh, (void)channel, (void)dumped, (void)message, (void)language;
    Shell *shell = context;
    snprintf(shell->signal, sizeof shell->signal, "%.*s",
             (int)strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ12"), name);
}

static bool start_command(Shell *shell, const char *command, Error *error) {
    Session *session = shell->session;
    int code;
    while ((code = ssh_channel_open_session(shell->channel)) == SSH_AGAIN)
        if (!session_wait(session, session_timeout(session), error))
            return false;
    if (code == SSH_OK)
        while ((code = ssh_channel_request_exec(shell->channel, command)) == SSH_AGAIN)
            if (!session_wait(session, session_timeout(session), error))
                return false;
    return code == SSH_OK || shell->closed ||
           session_fail(session, "cannot run a command over the connection", error);
}

bool shell_open(Shell *shell, const char *command, Error *error) {
    shell->exit_code = -1;
    shell->channel = ssh_channel_new(shell->session->ssh);
    shell->events = ssh_event_new();
    shell->callbacks = (struct ssh_channel_callbacks_struct){
        .size = sizeof shell->callbacks,
        .userdata = shell,
        .channel_data_function = on_data,
        .channel_close_function = on_close,
        .channel_exit_status_function = on_exit_code,
        .channel_exit_signal_function = on_signal,
    };
    if (!shell->channel || !shell->events ||
        ssh_set_channel_callbacks(shell->channel, &shell->callbacks) != 0)
        return session_fail(shell->session, "cannot open a channel", error);
    shell->is_polled = start_command(shell, command, error);
    if (shell->is_polled)
        ssh_event_add_session(shell->events, shell->session->ssh);
    return shell->is_polled;
}

void shell_close(Shell *shell) {
    if (shell->is_polled)
        ssh_event_remove_session(shell->events, shell->session->ssh);
    if (shell->events)
        ssh_event_free(shell->events);
    if (shell->channel) {
        ssh_remove_channel_callbacks(shell->channel, &shell->callbacks);
        ssh_channel_free(shell->channel);
    }
    buffer_free(&shell->tail);
}

size_t shell_write(Shell *shell, const uint8_t *data, size_t size) {
    size_t done = 0;
    while (done < size && !shell->closed) {
        uint32_t room = MIN(ssh_channel_window_size(shell->channel), (uint32_t)WRITE_BYTES);
        int written =
            room ? ssh_channel_write(shell->channel, data + done, (uint32_t)MIN(size - done, room))
                 : 0;
        if (written <= 0)
            break;
        done += (size_t)written;
    }
    return done;
}

bool shell_is_connected(const Shell *shell, Error *error) {
    ssh_session ssh = shell->session->ssh;
    return (ssh_is_connected(ssh) && !(ssh_get_status(ssh) & (SSH_CLOSED | SSH_CLOSED_ERROR))) ||
           session_fail(shell->session, "the connection broke", error);
}
