#include "cli/terminal/line_input.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text_file.h"

enum { TICK_MILLISECONDS = 100, END = -1 };

static bool read_byte(int *byte, const atomic_bool *stop, Error *error) {
    while (!*stop) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, TICK_MILLISECONDS) <= 0)
            continue;
        unsigned char input = 0;
        ssize_t size = read(STDIN_FILENO, &input, 1);
        if (size >= 0) {
            *byte = size ? input : END;
            return true;
        }
        if (errno != EINTR && errno != EAGAIN)
            return error_errno(error, "cannot read standard input");
    }
    return error_set(error, ERROR_INTERRUPTED, "interrupted");
}

bool typed_line_read(TypedLine *line, const atomic_bool *stop, Error *error) {
    *line = (TypedLine){0};
    size_t length = 0;
    int byte = 0;
    for (;;) {
        if (!read_byte(&byte, stop, error))
            return false;
        if (byte == END || byte == '\n')
            break;
        if (length + 1 == sizeof line->text)
            line->too_long = true;
        else if (length || byte > ' ')
            line->text[length++] = (char)(byte < ' ' ? ' ' : byte);
        if (length == strlen(BYTE_ORDER_MARK) && memcmp(line->text, BYTE_ORDER_MARK, length) == 0)
            length = 0;
    }
    while (length && line->text[length - 1] == ' ')
        length--;
    line->text[length] = 0;
    line->ended = byte == END && length == 0;
    return true;
}

Path typed_path(const char *typed) {
    int length = (int)strlen(typed);
    if (length > 2 && strchr("\"'", typed[0]) && typed[length - 1] == typed[0]) {
        typed++;
        length -= 2;
    }
    const char *home = getenv("HOME");
    if (home && strncmp(typed, "~/", 2) == 0)
        return path_format("%s%.*s", home, length - 1, typed + 1);
    return path_format("%.*s", length, typed);
}
