// Turns the signals that end a program into a flag, so that it can stop cleanly.
#pragma once

#include <stdatomic.h>

enum { EXIT_INTERRUPTED = 130 };

// Returns the flag that SIGINT, SIGTERM and SIGHUP set; a second one ends the process at once.
// They also make blocked reads fail with EINTR. SIGPIPE and SIGXFSZ become failed writes.
const atomic_bool *signals_install(void);
