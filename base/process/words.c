#include "base/process/words.h"

#include <string.h>

#include "base/memory.h"

static const char BLANKS[] = " \t\r\n";

static bool is_escape(const char *at, char quote) {
    if (at[0] != '\\' || !at[1] || quote == '\'')
        return false;
    return !quote || at[1] == '"' || at[1] == '\\';
}

const char *words_read_one(const char *at, const char *stops, Buffer *word) {
    char quote = 0;
    for (; *at && (quote || !strchr(stops, *at)); at++) {
        if (is_escape(at, quote))
            buffer_put(word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            buffer_put(word, at, 1);
    }
    return quote ? NULL : at;
}

bool words_split(const char *command, Words *words, Error *error) {
    const char *at = command + strspn(command, BLANKS);
    *words = (Words){0};
    if (!*at)
        return error_set(error, ERROR_INPUT, "the command is empty; name a program to run");

    // Every word but the last takes at least two characters, and NULL follows.
    words->items = memory_new(strlen(at) / 2 + 2, sizeof *words->items);
    Buffer word = {0};
    while (*at && (at = words_read_one(at, BLANKS, &word))) {
        words->items[words->count++] = memory_copy_text(buffer_text(&word));
        buffer_clear(&word);
        at += strspn(at, BLANKS);
    }
    buffer_free(&word);
    if (at)
        return true;
    words_free(words);
    return error_set(error, ERROR_INPUT, "a quote is not closed in the command: %s", command);
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

void words_quote(Buffer *command, const char *text) {
    buffer_put_u8(command, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buffer_printf(command, "'\\''");
        else
            buffer_put_u8(command, (uint8_t)*text);
    }
    buffer_put_u8(command, '\'');
}
