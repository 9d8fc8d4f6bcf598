// A function that can fail takes an Error last and returns false or NULL after filling it in.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

typedef enum {
    ERROR_NONE,
    ERROR_INPUT,       // the user's arguments or files are wrong
    ERROR_SYSTEM,      // anything else went wrong
    ERROR_INTERRUPTED, // the user asked to stop
    ERROR_SPENT,       // no more time or money may be spent on rented machines
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; // the cause and what to do; lower case, no final full stop
} Error;

// The message is made safe to show, as in base/safe_text.h.
// Each of these returns false, so that a failure is one statement: return error_set(...).
bool error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);

// Appends ": " and errno's text. A missing or forbidden path counts as ERROR_INPUT.
bool error_errno(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// Puts a place, such as a file and line, and ": " before the message.
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// Fails with ERROR_INTERRUPTED once *stop is set. `stop` may be NULL.
static inline bool keep_going(const atomic_bool *stop, Error *error) {
    return !(stop && atomic_load(stop)) || error_set(error, ERROR_INTERRUPTED, "interrupted");
}
