#include "cloud/ssh/openssh.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/process/process.h"
#include "base/process/words.h"

enum { LONGEST_SECONDS = 60 };

static const double TICK_SECONDS = 0.05;

void command_add(Buffer *command, const char *format, ...) {
    char *word;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&word, format, arguments) < 0)
        memory_exhausted();
    va_end(arguments);
    buffer_put_u8(command, ' ');
    words_quote(command, word);
    free(word);
}

static bool collect(Process *process, Connection *connection, double deadline, Buffer *output,
                    Error *error) {
    for (;;) {
        Wait tick = {.deadline = clock_seconds() + TICK_SECONDS};
        if (process_read(process, output, tick) == PROCESS_CLOSED &&
            process_wait(process, tick) == PROCESS_CLOSED)
            return true;
        if (connection_is_cut(connection))
            return error_set(error, ERROR_INTERRUPTED, "stopped");
        if (clock_seconds() > deadline)
            return error_set(error, ERROR_SYSTEM, "it took over %d seconds", LONGEST_SECONDS);
        if (output->size > MAX_OPENSSH_BYTES)
            return error_set(error, ERROR_INPUT, "it printed over %d bytes", MAX_OPENSSH_BYTES);
    }
}

bool openssh_run(Connection *connection, const Buffer *command, const Buffer *input,
                 OpensshResult *result, Error *error) {
    const char *text = buffer_text(command);
    Process *process = process_start(text, error);
    if (!process)
        return false;
    Wait wait = {.deadline = clock_seconds() + LONGEST_SECONDS};
    // If it stops reading early, its exit code tells.
    bool ok = !input ||
              process_write(process, buffer_text(input), input->size, wait) != PROCESS_TIMED_OUT ||
              error_set(error, ERROR_SYSTEM, "it does not read its input");
    process_close_input(process);
    ok = ok && collect(process, connection, wait.deadline, &result->output, error);
    result->code = process_exit_code(process);
    const Buffer *errors = process_error_tail(process);
    buffer_put(&result->errors, buffer_text(errors), errors->size);
    process_close(process, 0);
    return ok || error_prefix(error, "%.*s", (int)strcspn(text, " "), text);
}

void openssh_result_free(OpensshResult *result) {
    buffer_free(&result->output);
    buffer_free(&result->errors);
}

bool openssh_tells_of_refusal(const Buffer *errors) {
    const char *text = buffer_text(errors);
    return strstr(text, "Host key verification failed") || strstr(text, "Permission denied (") ||
           strstr(text, "KnownHostsCommand failed");
}
