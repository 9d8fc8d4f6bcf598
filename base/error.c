#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/safe_text.h"

// The arguments may point into error->message, so the text is built in a copy.
__attribute__((nonnull(1))) static void compose(Error *error, const char *format, va_list arguments,
                                                const char *cause) {
    char raw[sizeof error->message], text[sizeof error->message];
    vsnprintf(raw, sizeof raw, format, arguments);
    // A very long place must not push the cause out.
    safe_text_copy(text, cause ? sizeof text / 2 + 1 : sizeof text, raw);
    if (cause) {
        size_t kept = strlen(text);
        snprintf(text + kept, sizeof text - kept, ": %.*s", (int)(sizeof text - kept - 3), cause);
    }
    memcpy(error->message, text, strlen(text) + 1);
}

bool error_set(Error *error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, NULL);
    va_end(arguments);
    error->kind = kind;
    return false;
}

bool error_errno(Error *error, const char *format, ...) {
    int code = errno;
    char cause[128];
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, strerror_r(code, cause, sizeof cause));
    va_end(arguments);
    bool bad_path = code == ENOENT || code == EACCES || code == EISDIR || code == ENOTDIR ||
                    code == ENAMETOOLONG || code == ELOOP;
    error->kind = bad_path ? ERROR_INPUT : ERROR_SYSTEM;
    return false;
}

bool error_prefix(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, error->message);
    va_end(arguments);
    return false;
}
