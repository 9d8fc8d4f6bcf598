#include "cli/terminal/line_input.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/utf8.h"

enum { TICK_MILLISECONDS = 100, END = -1, CONTROL_D = 4, HISTORY_LINES = 1000 };

struct LineInput {
    FILE *screen;
    const atomic_bool *stop;
    EditLine *editor; // NULL unless both the input and the screen are terminals
    History *history;
    locale_t utf8; // for libedit alone, which in the C locale drops all but ASCII
    char prompt[32];
    Error failure; // of a read on libedit's behalf
};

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

static LineInput *input_of(EditLine *editor) {
    void *input = NULL;
    el_get(editor, EL_CLIENTDATA, &input);
    return input;
}

static char *get_prompt(EditLine *editor) {
    return input_of(editor)->prompt;
}

// libedit's own read would miss a signal that another thread takes.
static int get_key(EditLine *editor, wchar_t *key) {
    LineInput *input = input_of(editor);
    mbstate_t state = {0};
    for (int byte = 0; read_byte(&byte, input->stop, &input->failure);) {
        if (byte == END)
            return 0;
        // Linux turns a Ctrl-D that was typed ahead, while the opponent thought, into a zero.
        size_t used = mbrtowc(key, (char[]){(char)(byte ? byte : CONTROL_D)}, 1, &state);
        if (used == 1)
            return 1;
        if (used == (size_t)-1)
            state = (mbstate_t){0};
    }
    return -1;
}

LineInput *line_input_open(FILE *screen, const atomic_bool *stop) {
    LineInput *input = memory_new(1, sizeof *input);
    *input = (LineInput){.screen = screen, .stop = stop};
    if (!isatty(STDIN_FILENO) || !isatty(fileno(screen)))
        return input;
    input->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(input->utf8);
    input->editor = el_init("flipfarm", stdin, screen, stderr);
    input->history = history_init();
    if (!input->editor || !input->history)
        memory_exhausted();
    history(input->history, &(HistEvent){0}, H_SETSIZE, HISTORY_LINES);
    history(input->history, &(HistEvent){0}, H_SETUNIQUE, 1);
    el_set(input->editor, EL_CLIENTDATA, input);
    el_set(input->editor, EL_EDITOR, "emacs");
    el_set(input->editor, EL_HIST, history, input->history);
    el_set(input->editor, EL_PROMPT, get_prompt);
    el_set(input->editor, EL_GETCFN, get_key);
    uselocale(usual);
    return input;
}

void line_input_close(LineInput *input) {
    if (input->editor) {
        el_end(input->editor);
        history_end(input->history);
    }
    if (input->utf8)
        freelocale(input->utf8);
    free(input);
}

// Adds a byte to the first *length of the line.
static void put_byte(TypedLine *line, size_t *length, int byte) {
    if (*length + 1 == sizeof line->text)
        line->too_long = true;
    else if (*length || byte > ' ')
        line->text[(*length)++] = (char)(byte < ' ' ? ' ' : byte);
    if (*length == strlen(BYTE_ORDER_MARK) && memcmp(line->text, BYTE_ORDER_MARK, *length) == 0)
        *length = 0;
}

static bool read_edited(LineInput *input, TypedLine *line, size_t *length, Error *error) {
    locale_t usual = uselocale(input->utf8);
    el_resize(input->editor);
    const char *text = el_gets(input->editor, &(int){0});
    uselocale(usual);
    if (input->failure.kind != ERROR_NONE) {
        *error = input->failure;
        return false;
    }
    line->ended = !text;
    for (; text && *text && *text != '\n'; text++)
        put_byte(line, length, (unsigned char)*text);
    return true;
}

static bool read_plain(const LineInput *input, TypedLine *line, size_t *length, Error *error) {
    if (fputs(input->prompt, input->screen) < 0 || fflush(input->screen) != 0)
        return error_errno(error, "cannot write to the terminal");
    for (int byte = 0; read_byte(&byte, input->stop, error); put_byte(line, length, byte)) {
        line->ended = byte == END && *length == 0;
        if (byte == END || byte == '\n')
            return true;
    }
    return false;
}

bool line_input_read(LineInput *input, const char *prompt, TypedLine *line, Error *error) {
    *line = (TypedLine){0};
    snprintf(input->prompt, sizeof input->prompt, "%s", prompt);
    size_t length = 0;
    bool ok = input->editor ? read_edited(input, line, &length, error)
                            : read_plain(input, line, &length, error);
    while (length && line->text[length - 1] == ' ')
        length--;
    line->text[length] = 0;
    if (input->editor && length) {
        locale_t usual = uselocale(input->utf8);
        history(input->history, &(HistEvent){0}, H_ENTER, line->text);
        uselocale(usual);
    }
    // A terminal has echoed the line's ending.
    if (!ok || line->ended || !isatty(STDIN_FILENO))
        fputc('\n', input->screen);
    return ok;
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
