// Opens and closes a session: reads its configuration, connects, checks the host's key and logs in.
#pragma once

#include "cloud/ssh/session.h"

// Use session_close() whatever the result.
bool session_open(Session *session, Error *error);
void session_close(Session *session);
