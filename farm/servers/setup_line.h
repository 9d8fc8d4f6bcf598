// Spots a position in a command that an engine server does not know. The sender takes that position
// to be set, so the server must not go on answering for the one before.
#pragma once

#include <stdbool.h>

// Whether the line holds a GGF game or the squares of a board.
bool line_holds_position(const char *line);
