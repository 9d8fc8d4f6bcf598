// The lines of a file of games, and the titles above them.
#include "engine/formats/input_file.h"

#include <ctype.h>

enum { MAX_WORD_LETTERS = 30, MAX_COUNT_BYTES = 10, SHOWN_BYTES = 60 };

void input_close(InputFile *input) {
    text_file_close(input->file);
    buffer_free(&input->latest);
    buffer_free(&input->ahead);
    buffer_free(&input->text);
    buffer_free(&input->word);
    buffer_free(&input->header.players);
    buffer_free(&input->header.events);
}

const char *input_peek(InputFile *input, size_t *offset) {
    size_t at = input->ahead_used + *offset;
    if (*offset > MAX_GAME_BYTES)
        return NULL;
    if (at == input->ahead.size) {
        char *line = NULL;
        if (input->failure.kind != ERROR_NONE ||
            !text_file_next(input->file, &line, &input->failure) || !line)
            return NULL;
        buffer_put(&input->ahead, line, strlen(line) + 1);
    }
    const char *line = buffer_text(&input->ahead) + at;
    *offset += strlen(line) + 1;
    return line;
}

bool input_next_line(InputFile *input, Error *error) {
    size_t size = 0;
    const char *line = input_peek(input, &size);
    input->rest = NULL;
    if (!line && input->failure.kind != ERROR_NONE) {
        *error = input->failure;
        return false;
    }
    if (!line)
        return true;
    buffer_clear(&input->latest);
    buffer_put(&input->latest, line, size);
    input->rest = buffer_text(&input->latest);
    input->line = ++input->lines;
    input->ahead_used += size;
    if (input->ahead_used > input->ahead.size / 2) {
        buffer_drop_front(&input->ahead, input->ahead_used);
        input->ahead_used = 0;
    }
    return true;
}

// A spreadsheet saves an empty row as separators alone, so those count as nothing.
bool text_is_idle(const char *text) {
    for (text = skip_spaces(text); *text && strchr(",;\"", *text);)
        text = skip_spaces(text + 1);
    return !*text || *text == '#' || *text == '%' || strncmp(text, "//", 2) == 0 ||
           strncmp(text, "```", 3) == 0;
}

bool input_advance(InputFile *input, Error *error) {
    while (!input->rest || text_is_idle(input->rest)) {
        if (!input_next_line(input, error))
            return false;
        if (!input->rest)
            return true;
    }
    input->rest = skip_spaces(input->rest);
    input->line = input->lines;
    return true;
}

bool text_has_word(const char *text, size_t length) {
    int letters = 0;
    for (size_t i = 0; i < length && letters < 3; i++)
        letters = isalpha((unsigned char)text[i]) || text[i] & 0x80 ? letters + 1 : 0;
    return letters == 3;
}

static bool starts_with_move(const char *text) {
    return isalpha((unsigned char)text[0]) && isdigit((unsigned char)text[1]);
}

static bool belongs_to_number(const char *line, const char *mark) {
    if (*mark == '%')
        return mark > line && isdigit((unsigned char)mark[-1]);
    const char *number = skip_spaces(mark + 1);
    return isdigit((unsigned char)*number) &&
           (number == mark + 1 || starts_with_move(number + strspn(number, DIGITS SPACES ".,:;)")));
}

size_t text_comment_start(const char *line) {
    bool after_square = false;
    const char *at = line;
    for (; *at && strncmp(at, " //", 3) != 0; at++) {
        if ((*at == '#' || *at == '%') && (after_square || !belongs_to_number(line, at)))
            break;
        after_square |= starts_with_move(at);
    }
    return (size_t)(at - line);
}

// Generous, so that a mistyped record, or one in a notation that we lack, gets an error.
static bool resembles_record(const char *line) {
    int squares = 0;
    int run = 0; // of letters and digits
    for (const char *at = line; *at && run <= MAX_WORD_LETTERS; at++) {
        int letter = tolower((unsigned char)*at);
        if (letter >= 'a' && letter <= 'h' && isdigit((unsigned char)at[1]))
            squares += at == line + strspn(line, DIGITS ". ") ? 2 : 1;
        run = isalnum(letter) ? run + 1 : 0;
    }
    return squares >= 2 || run > MAX_WORD_LETTERS || obf_resembles(line) || strstr(line, "(;") ||
           strstr(line, ";)") || strstr(line, "{\"") || strstr(line, "\"]");
}

// Words, a ruler, or a lone count or date.
static bool reads_as_title(const char *line) {
    size_t number = strspn(line, DIGITS "-./");
    size_t marks = strspn(line, SPACES "-=_*~+|:");
    return text_has_word(line, strlen(line)) || !line[marks] ||
           (number <= MAX_COUNT_BYTES && text_is_idle(line + number));
}

bool input_skip_title(InputFile *input) {
    if (input->games > 0 || input->titles == MAX_TITLE_LINES)
        return false;
    Buffer plain = {0};
    notation_put_plain(&plain, input->rest, SIZE_MAX);
    char *line = (char *)plain.data;
    line[text_comment_start(line)] = '\0';
    bool is_title = reads_as_title(line) && !resembles_record(line);
    buffer_free(&plain);
    if (!is_title || txt_comment_is_game(input->rest, input->size))
        return false;
    log_line(input->log, "skipped %s:%zu as a title: %.*s", input->path, input->lines,
             (int)text_cut(input->rest, SHOWN_BYTES), input->rest);
    input->titles++;
    input->rest = NULL;
    return true;
}

ReadStatus input_refuse_length(const InputFile *input, int limit, const char *advice,
                               Error *error) {
    error_set(error, ERROR_INPUT, "%s:%zu: the game is longer than the limit of %d bytes; %s",
              input->path, input->lines, limit, advice);
    return READ_FAILED;
}
