#include "engine/formats/input_file.h"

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

ReadStatus input_refuse_length(const InputFile *input, int limit, const char *advice,
                               Error *error) {
    error_set(error, ERROR_INPUT, "%s:%zu: the game is longer than the limit of %d bytes; %s",
              input->path, input->lines, limit, advice);
    return READ_FAILED;
}
