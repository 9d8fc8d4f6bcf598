#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/safe_text.h"

void log_line(Log log, const char *format, ...) {
    if (!log.write)
        return;
    char raw[2048], line[sizeof raw];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    safe_text_copy(line, sizeof line, raw);
    log.write(log.context, line);
}
