#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/formats/game_file.h"
#include "engine/formats/source.h"
#include "engine/notation.h"

static const struct {
    const char *name;
    ReadStatus (*read)(Source *source, TaggedGame *game, Error *error);
} FORMATS[FORMAT_COUNT] = {
    [FORMAT_AUTO] = {"auto", NULL},     [FORMAT_TXT] = {"txt", txt_read},
    [FORMAT_GGF] = {"ggf", ggf_read},   [FORMAT_PGN] = {"pgn", pgn_read},
    [FORMAT_WTB] = {"wtb", wthor_read}, [FORMAT_JSONL] = {"jsonl", jsonl_read},
    [FORMAT_OBF] = {"obf", obf_read},
};

struct GameReader {
    ReadOptions options;
    Source source;
    char *path;
    size_t skipped;
};

const char *format_name(Format format) {
    return FORMATS[format].name;
}

Format format_of_name(const char *name) {
    for (Format format = FORMAT_TXT; format < FORMAT_COUNT; format++)
        if (strcasecmp(name, FORMATS[format].name) == 0)
            return format;
    return strcasecmp(name, "ndjson") == 0 ? FORMAT_JSONL : FORMAT_AUTO;
}

Format format_of_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? format_of_name(dot + 1) : FORMAT_AUTO;
}

static Format format_of_line(char *line, int size) {
    const char *text = skip_spaces(line);
    if (text_is_idle(text))
        return FORMAT_AUTO;
    if (text[0] == '{' && *skip_spaces(text + 1) == '"')
        return FORMAT_JSONL;
    if (text[0] == '[' && strchr(text, '"'))
        return FORMAT_PGN;
    if (strstr(text, "(;"))
        return FORMAT_GGF;
    line[strcspn(line, "#%")] = '\0';
    Error ignored;
    ObfRecord record;
    Game game;
    if (obf_parse(text, &record, &ignored))
        return FORMAT_OBF;
    return transcript_parse(text, size, &game, &ignored) && game.length > 0 ? FORMAT_TXT
                                                                            : FORMAT_AUTO;
}

// The first line that shows a format decides. Its ASCII is enough, in any encoding.
static Format format_of_content(Reader start, int size) {
    if (start.left > 0 && start.data[0] >= 19 && start.data[0] <= 21) // a century
        return FORMAT_WTB;
    Format format = FORMAT_AUTO;
    Buffer line = {0};
    while (start.left > 0 && format == FORMAT_AUTO) {
        uint8_t byte = reader_u8(&start);
        if (byte > 0 && byte < 0x80)
            buffer_put_u8(&line, byte);
        if (line.size > 0 && (byte == '\n' || byte == '\r' || start.left == 0)) {
            line.data[strcspn(buffer_text(&line), "\r\n")] = '\0';
            format = format_of_line((char *)line.data, size);
            buffer_clear(&line);
        }
    }
    buffer_free(&line);
    return format;
}

// People save any text as .txt, so that ending gives way to the content.
static Format choose_format(const Source *source, const ReadOptions *options) {
    if (options->format != FORMAT_AUTO)
        return options->format;
    Format format = format_of_path(source->path);
    if (format == FORMAT_AUTO || format == FORMAT_TXT)
        format = format_of_content(text_file_peek(source->file), source->size);
    if (format != FORMAT_AUTO)
        return format;
    return options->fallback != FORMAT_AUTO ? options->fallback : FORMAT_TXT;
}

GameReader *game_reader_open(const char *path, ReadOptions options, Error *error) {
    path = path_of_input(path);
    TextFile *file = text_file_open(path, options.encoding, error);
    if (!file)
        return NULL;
    GameReader *reader = memory_new(1, sizeof *reader);
    reader->path = memory_copy_text(path);
    reader->source =
        (Source){.file = file, .path = reader->path, .size = options.size ? options.size : 8};
    reader->options = options;
    reader->options.format = choose_format(&reader->source, &options);
    return reader;
}

void game_reader_close(GameReader *reader) {
    if (!reader)
        return;
    text_file_close(reader->source.file);
    buffer_free(&reader->source.text);
    free(reader->path);
    free(reader);
}

bool game_reader_next(GameReader *reader, TaggedGame *game, bool *found, Error *error) {
    Source *source = &reader->source;
    *found = false;
    do {
        *game = (TaggedGame){.game = game_start(source->size)};
        ReadStatus status = FORMATS[reader->options.format].read(source, game, error);
        if (status == READ_END || status == READ_FAILED)
            return status == READ_END;
        game->index = ++source->games;
        game->line = source->line;
        *found = status == READ_GAME && tagged_game_check_result(game, error);
    } while (!*found && game_reader_reject(reader, error));
    return *found;
}

bool game_reader_blame(const GameReader *reader, Error *error) {
    const Source *source = &reader->source;
    Format format = reader->options.format;
    if (format == FORMAT_WTB)
        return error_prefix(error, "%s: game %zu", source->path, source->games);
    if (format == FORMAT_GGF || format == FORMAT_PGN)
        error_prefix(error, "game %zu", source->games);
    return error_prefix(error, "%s:%zu", source->path, source->line);
}

bool game_reader_reject(GameReader *reader, Error *error) {
    game_reader_blame(reader, error);
    if (!reader->options.skip_bad)
        return false;
    reader->skipped++;
    if (reader->options.on_skip)
        reader->options.on_skip(reader->options.context, error);
    return true;
}

Format game_reader_format(const GameReader *reader) {
    return reader->options.format;
}

size_t game_reader_skipped(const GameReader *reader) {
    return reader->skipped;
}
