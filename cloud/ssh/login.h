// Logs in with keys: the one that we were given, or else the agent's and the configuration's.
#pragma once

#include "cloud/ssh/session.h"

// Keys that the host refuses are ERROR_INPUT.
bool session_log_in(Session *session, Error *error);
