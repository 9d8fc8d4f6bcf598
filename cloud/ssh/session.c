#include "cloud/ssh/session.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { TICK_MILLISECONDS = 500, LEAST_TIMEOUT_SECONDS = 20 };

double session_timeout(const Session *session) {
    return MAX(session->lease_seconds, LEAST_TIMEOUT_SECONDS);
}

bool session_fail(const Session *session, const char *what, Error *error) {
    const char *cause = ssh_get_error(session->ssh);
    // libssh gives a stale errno's text for a socket that closed or timed out.
    if (!*cause || strncmp(cause, "Socket error", strlen("Socket error")) == 0)
        cause = "the host closed it or stopped answering";
    return error_set(error, ERROR_SYSTEM, "%s: %s", what, cause);
}

bool session_wait(Session *session, double limit, Error *error) {
    bool reads = connection_has_room(session->connection);
    bool writes = ssh_get_poll_flags(session->ssh) & SSH_WRITE_PENDING;
    struct pollfd wait = {.fd = reads ? ssh_get_fd(session->ssh) : -1,
                          .events = writes ? POLLIN | POLLOUT : POLLIN};
    connection_wait(session->connection, &wait, 1, TICK_MILLISECONDS);
    proxy_listen(&session->proxy);
    if (wait.revents & POLLIN)
        session->heard = clock_seconds();
    if (connection_is_cut(session->connection))
        return error_set(error, ERROR_INTERRUPTED, "stopped");
    return clock_seconds() - session->heard < limit ||
           error_set(error, ERROR_SYSTEM, "the host has been silent for %g seconds", limit);
}
