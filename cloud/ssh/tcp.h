// Opens a TCP connection, giving up as soon as the connection is cut.
#pragma once

#include "cloud/reconnect.h"

typedef struct {
    const char *host;
    int port;
    int family;                     // AF_UNSPEC for any
    const char *source, *interface; // the local address and device to leave by; may be NULL
} TcpRoute;

// Tries each address of the host. Returns a socket that does not block, and that fails once the
// other side has acknowledged nothing for `silence_seconds`; or -1.
int tcp_connect(Connection *connection, const TcpRoute *route, double silence_seconds,
                Error *error);
