// Runs OpenSSH's own programs, which know its files better than libssh does.
#pragma once

#include "cloud/reconnect.h"

enum { MAX_OPENSSH_BYTES = 1 << 28 }; // of a file for them, and of what they print

typedef struct {
    Buffer output, errors;
    int code; // -1 after a signal
} OpensshResult;

// Appends a space and the quoted word.
void command_add(Buffer *command, const char *format, ...) PRINTF_LIKE(2, 3);

// No shell runs the command; `input` may be NULL. True if it ran to its end, with any exit code.
// Start with {0}, and use openssh_result_free() whatever the result.
bool openssh_run(Connection *connection, const Buffer *command, const Buffer *input,
                 OpensshResult *result, Error *error);
void openssh_result_free(OpensshResult *result);

// Whether ssh's standard error tells of a key that it or the host refused: retries cannot help.
bool openssh_tells_of_refusal(const Buffer *errors);
