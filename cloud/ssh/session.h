// One authenticated SSH connection. libssh is never left to block: every wait goes through the
// Connection, so that it ends when the connection is cut.
#pragma once

#include <libssh/libssh.h>
#include <pthread.h>

#include "cloud/ssh/proxy.h"

typedef struct {
    // Set by the caller.
    Connection *connection;
    const SshOptions *options;
    const SshTarget *target;
    pthread_mutex_t *known_hosts_lock;
    double lease_seconds;

    SshConfig config;
    Proxy proxy;
    ssh_session ssh;
    int socket, lent_socket; // ours, and libssh's copy
    double heard;            // when the host last sent anything
} Session;

// How long a host may be silent before its worker runs. Logging in is slow on a busy one.
double session_timeout(const Session *session);

// Waits a moment for libssh to have work. Fails if the connection is cut, or the host has been
// silent for `limit` seconds.
bool session_wait(Session *session, double limit, Error *error);

// Sets the error to "WHAT: libssh's cause", and returns false.
bool session_fail(const Session *session, const char *what, Error *error);
