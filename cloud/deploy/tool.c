#include "cloud/deploy/tool.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process/child.h"

enum { CHUNK = 1 << 16, QUOTED_BYTES = 700, POLL_MILLISECONDS = 20, MAX_OUTPUT_MEGABYTES = 256 };

typedef struct {
    const ToolCall *call;
    const char *program;
    Child child;
    Buffer unsent;
    Buffer line, tail; // of standard error
    bool output_ended, errors_ended;
} Tool;

// A tool that stops reading tells why by its exit code, so a broken pipe is no error here.
static bool feed(Tool *tool, Error *error) {
    FILE *file = tool->call->input_file;
    if (tool->child.input < 0)
        return true;
    if (file && tool->unsent.size == 0) {
        char chunk[CHUNK];
        buffer_put(&tool->unsent, chunk, fread(chunk, 1, sizeof chunk, file));
        if (ferror(file))
            return error_errno(error, "cannot read a tool's input");
    }
    ssize_t sent =
        tool->unsent.size ? write(tool->child.input, tool->unsent.data, tool->unsent.size) : 0;
    if (sent > 0)
        buffer_drop_front(&tool->unsent, (size_t)sent);
    else if (sent == 0 || (errno != EAGAIN && errno != EINTR))
        child_close_input(&tool->child);
    return true;
}

static size_t take(int stream, char *chunk, bool *ended) {
    ssize_t got = read(stream, chunk, CHUNK);
    *ended = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    return got > 0 ? (size_t)got : 0;
}

static void end_line(Tool *tool) {
    if (tool->line.size == 0)
        return;
    log_line(tool->call->log, "%s", buffer_text(&tool->line));
    buffer_printf(&tool->tail, "%s%s", tool->tail.size ? "; " : "", buffer_text(&tool->line));
    if (tool->tail.size > QUOTED_BYTES)
        buffer_drop_front(&tool->tail, tool->tail.size - QUOTED_BYTES);
    buffer_clear(&tool->line);
}

static bool drain(Tool *tool, bool *idle, Error *error) {
    char chunk[CHUNK];
    size_t size = take(tool->child.errors, chunk, &tool->errors_ended);
    for (size_t i = 0; i < size; i++) {
        if (chunk[i] == '\n' || chunk[i] == '\r' || tool->line.size >= CHUNK)
            end_line(tool);
        if (!iscntrl((unsigned char)chunk[i]))
            buffer_put(&tool->line, &chunk[i], 1);
    }
    *idle = size == 0;
    size = take(tool->child.output, chunk, &tool->output_ended);
    if (size == 0)
        return true;
    *idle = false;
    Buffer *output = tool->call->output;
    if (output && output->size + size > (size_t)MAX_OUTPUT_MEGABYTES << 20)
        return error_set(error, ERROR_SYSTEM, "%s printed more than the limit of %d MiB",
                         tool->program, MAX_OUTPUT_MEGABYTES);
    if (output)
        buffer_put(output, chunk, size);
    FILE *file = tool->call->output_file;
    return !file || (fwrite(chunk, 1, size, file) == size && fflush(file) == 0) ||
           error_errno(error, "cannot write a tool's output");
}

// The child's end counts, not that of its pipes, which a process that it left may hold open.
static bool converse(Tool *tool, Error *error) {
    for (;;) {
        if (!keep_going(tool->call->stop, error))
            return false;
        bool ended = child_has_ended(&tool->child);
        bool idle;
        if (!feed(tool, error) || !drain(tool, &idle, error))
            return false;
        if (ended && idle)
            return true;
        struct pollfd streams[] = {
            {tool->child.input, POLLOUT, 0},
            {tool->output_ended ? -1 : tool->child.output, POLLIN, 0},
            {tool->errors_ended ? -1 : tool->child.errors, POLLIN, 0},
        };
        poll(streams, COUNT_OF(streams), POLL_MILLISECONDS);
    }
}

bool tool_run(const ToolCall *call, Error *error) {
    TextList argv = {0};
    for (const char *const *word = call->prefix; word && *word; word++)
        text_list_add(&argv, *word);
    for (const char *const *word = call->words; word && *word; word++)
        text_list_add(&argv, *word);
    text_list_add(&argv, NULL);

    Tool tool = {.call = call, .program = argv.items[0]};
    bool ok = child_start(&tool.child, NULL, (char *const *)argv.items, error);
    if (ok) {
        buffer_printf(&tool.unsent, "%s", call->input ? call->input : "");
        ok = converse(&tool, error);
        end_line(&tool);
        child_end(&tool.child);
    }
    if (ok && (tool.child.killed || tool.child.code != 0))
        ok = error_set(error, ERROR_SYSTEM, "%s %s %d%s%s", argv.items[0],
                       tool.child.killed ? "was killed by signal" : "failed with code",
                       tool.child.code, tool.tail.size ? ": " : "", buffer_text(&tool.tail));
    buffer_free(&tool.unsent);
    buffer_free(&tool.line);
    buffer_free(&tool.tail);
    free(argv.items);
    return ok;
}
