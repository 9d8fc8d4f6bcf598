#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_line(Log log, const char *format, ...) {
    if (!log.write)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log.write(log.context, line);
}
