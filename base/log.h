// Libraries do not print: they hand lines to the caller's Log.
#pragma once

#include "base/error.h"

// {0} discards everything. `write` may be called from any thread.
typedef struct {
    void (*write)(void *context, const char *line);
    void *context;
} Log;

void log_line(Log log, const char *format, ...) PRINTF_LIKE(2, 3);
