#include "engine/formats/title.h"

#include <ctype.h>

#include "engine/formats/move_line.h"

enum { MAX_TITLE_LINES = 5, MAX_WORD_LETTERS = 30, MAX_COUNT_BYTES = 10, SHOWN_BYTES = 60 };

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

bool title_skip(InputFile *input) {
    if (input->games > 0 || input->titles == MAX_TITLE_LINES)
        return false;
    Buffer plain = {0};
    notation_put_plain(&plain, input->rest, SIZE_MAX);
    char *line = (char *)plain.data;
    line[text_comment_start(line)] = '\0';
    bool is_title = reads_as_title(line) && !resembles_record(line);
    buffer_free(&plain);
    if (!is_title || text_comment_is_game(input->rest, input->size))
        return false;
    log_line(input->log, "skipped %s:%zu as a title: %.*s", input->path, input->lines,
             (int)text_cut(input->rest, SHOWN_BYTES), input->rest);
    input->titles++;
    input->rest = NULL;
    return true;
}
