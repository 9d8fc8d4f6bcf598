// Lines and titles, and the readers that only have to find where a game's text starts and ends.
#include "engine/formats/source.h"

#include <ctype.h>

#include "engine/formats/ggf.h"
#include "engine/notation.h"

bool text_is_idle(const char *text) {
    text += strspn(text, SPACES ",;\"");
    return !*text || *text == '#' || *text == '%' || strncmp(text, "//", 2) == 0 ||
           strncmp(text, "```", 3) == 0;
}

bool source_advance(Source *source, Error *error) {
    while (!source->rest || text_is_idle(source->rest)) {
        char *line;
        if (!text_file_next(source->file, &line, error))
            return false;
        source->rest = line;
        if (!line)
            return true;
    }
    source->rest = skip_spaces(source->rest);
    source->line = text_file_line_number(source->file);
    return true;
}

bool source_skip_title(Source *source) {
    if (source->games > 0 || source->titles == MAX_TITLE_LINES)
        return false;
    source->titles++;
    source->rest = NULL;
    return true;
}

// It starts with something like a square, or holds two.
static bool resembles_transcript(const char *line) {
    int evidence = 0;
    for (const char *at = line; *at; at++) {
        int letter = tolower((unsigned char)*at);
        if (letter >= 'a' && letter <= 'h' && isdigit((unsigned char)at[1]))
            evidence += at == line ? 2 : 1;
    }
    return evidence >= 2;
}

// A spreadsheet saves an empty row as separators alone, so those count as nothing.
static char *strip_line(char *line) {
    size_t length = strcspn(line, "#%");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    if (strspn(line, " \t\v\f,;\"") == length)
        return line + length;
    return line + strspn(line, " \t\v\f");
}

static bool has_word(const char *line) {
    int letters = 0;
    for (; *line && letters < 3; line++)
        letters = isalpha((unsigned char)*line) || *line & 0x80 ? letters + 1 : 0;
    return letters == 3;
}

static ReadStatus next_record(Source *source, bool (*resembles)(const char *), char **line,
                              Error *error) {
    while (text_file_next(source->file, line, error)) {
        source->line = text_file_line_number(source->file);
        if (!*line)
            return READ_END;
        *line = strip_line(*line);
        if (**line && (!has_word(*line) || resembles(*line) || !source_skip_title(source)))
            return READ_GAME;
    }
    return READ_FAILED;
}

ReadStatus txt_read(Source *source, TaggedGame *game, Error *error) {
    char *line;
    ReadStatus status = next_record(source, resembles_transcript, &line, error);
    if (status != READ_GAME)
        return status;
    if (!transcript_play(line, &game->game, error))
        return READ_BAD;
    if (game->game.length > 0)
        return READ_GAME;
    error_set(error, ERROR_INPUT, "the line has no moves; remove it");
    return READ_BAD;
}

ReadStatus obf_read(Source *source, TaggedGame *game, Error *error) {
    char *line;
    ReadStatus status = next_record(source, obf_resembles, &line, error);
    if (status != READ_GAME)
        return status;
    if (!obf_parse(line, &game->obf, error))
        return READ_BAD;
    game->is_position = true;
    game->game = game_from(game->obf.position);
    return READ_GAME;
}

// Servers put the number of games on a line before them.
static const char *skip_count(const char *text) {
    return text + strspn(text, SPACES "0123456789.:");
}

static ReadStatus find_ggf_start(Source *source, Error *error) {
    while (source_advance(source, error)) {
        if (!source->rest)
            return READ_END;
        const char *text = skip_count(source->rest);
        const char *start = strstr(text, "(;");
        source->rest = text;
        if (start == text)
            return READ_GAME;
        if (text_is_idle(text) || (!start && !strstr(text, ";)") && source_skip_title(source)))
            continue;
        source->rest = start;
        error_set(error, ERROR_INPUT, "\"%.*s\" is outside any game; start a game with \"(;\"",
                  text_quote_length(text), text);
        return READ_BAD;
    }
    return READ_FAILED;
}

// Joins the lines of a game that takes several, up to its end or the start of the next game.
static bool gather_ggf(Source *source, Error *error) {
    Buffer *text = &source->text;
    for (;;) {
        size_t before = text->size;
        buffer_put(text, source->rest, strnlen(source->rest, MAX_GAME_BYTES + 1));
        bool may_end = strchr(buffer_text(text) + before, ';') != NULL;
        const char *end = may_end ? ggf_find_end(buffer_text(text)) : NULL;
        size_t length = end ? (size_t)(end - buffer_text(text)) : text->size;
        if (length > MAX_GAME_BYTES) {
            error_set(error, ERROR_INPUT,
                      "the game is longer than the limit of %d bytes; check its closing \";)\"",
                      MAX_GAME_BYTES);
            return text_file_blame(source->file, error);
        }
        if (end) {
            source->rest += length > before ? length - before : 0;
            text->data[length] = '\0';
            return true;
        }
        buffer_put_u8(text, ' ');
        source->rest = NULL;
        if (!source_advance(source, error))
            return false;
        if (!source->rest || strncmp(skip_count(source->rest), "(;", 2) == 0)
            return true;
    }
}

ReadStatus ggf_read(Source *source, TaggedGame *game, Error *error) {
    ReadStatus status = find_ggf_start(source, error);
    if (status != READ_GAME)
        return status;
    size_t line = source->line;
    buffer_clear(&source->text);
    if (!gather_ggf(source, error))
        return READ_FAILED;
    source->line = line;
    return ggf_parse(buffer_text(&source->text), game, error) ? READ_GAME : READ_BAD;
}
