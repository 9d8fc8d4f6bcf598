// Opens a TCP connection, giving up as soon as the line is cut.
#pragma once

#include "cloud/line.h"

// Tries each address of the host. Returns a socket that does not block, and that fails once the
// other side has acknowledged nothing for `silence_seconds`; or -1.
int tcp_connect(Line *line, const char *host, int port, double silence_seconds, Error *error);
