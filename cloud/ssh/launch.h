// Our side of launch.sh, which starts the worker on a host.
#pragma once

#include "cloud/ssh/programs.h"
#include "cloud/ssh/session.h"

// Starts the worker, uploading its program if need be, and carries the connection's bytes until it
// ends.
void launch_worker(Session *session, const Programs *programs, Log log, Error *cause);
