// The reading half of game_file.h.
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/formats/csv.h"
#include "engine/formats/format_guess.h"
#include "engine/formats/game_file.h"
#include "engine/formats/ggf.h"
#include "engine/formats/jsonl.h"
#include "engine/formats/pgn.h"
#include "engine/formats/result.h"
#include "engine/formats/sgf.h"
#include "engine/formats/txt.h"
#include "engine/formats/wthor.h"

static const struct {
    const char *name;
    ReadStatus (*read)(InputFile *input, TaggedGame *game, Error *error);
} FORMATS[FORMAT_COUNT] = {
    [FORMAT_AUTO] = {"auto", NULL},     [FORMAT_TXT] = {"txt", txt_read},
    [FORMAT_GGF] = {"ggf", ggf_read},   [FORMAT_PGN] = {"pgn", pgn_read},
    [FORMAT_WTB] = {"wtb", wthor_read}, [FORMAT_JSONL] = {"jsonl", jsonl_read},
    [FORMAT_OBF] = {"obf", obf_read},   [FORMAT_CSV] = {"csv", csv_read},
    [FORMAT_SGF] = {"sgf", sgf_read},
};

struct GameReader {
    ReadOptions options;
    InputFile input;
    char *path;
    size_t skipped;
};

const char *format_name(Format format) {
    return FORMATS[format].name;
}

Format format_of_path(const char *path) {
    const char *dot = strrchr(path, '.');
    for (Format format = FORMAT_TXT; dot && format <= FORMAT_OBF; format++)
        if (strcasecmp(dot + 1, FORMATS[format].name) == 0)
            return format;
    return dot && strcasecmp(dot + 1, "ndjson") == 0 ? FORMAT_JSONL : FORMAT_AUTO;
}

// People save any text as .txt, so that ending gives way to the content.
static Format choose_format(InputFile *input, const ReadOptions *options) {
    if (options->format != FORMAT_AUTO)
        return options->format;
    Format format = format_of_path(input->path);
    if (format == FORMAT_AUTO || format == FORMAT_TXT)
        format = format_of_content(input);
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
    reader->input = (InputFile){.file = file,
                                .path = reader->path,
                                .log = options.log,
                                .size = options.size ? options.size : 8};
    if (!input_check_unpacked(&reader->input, error)) {
        game_reader_close(reader);
        return NULL;
    }
    reader->options = options;
    reader->options.format = choose_format(&reader->input, &options);
    return reader;
}

void game_reader_close(GameReader *reader) {
    if (!reader)
        return;
    input_close(&reader->input);
    free(reader->path);
    free(reader);
}

bool game_reader_next(GameReader *reader, TaggedGame *game, bool *found, Error *error) {
    InputFile *input = &reader->input;
    *found = false;
    do {
        Game start = game_start(input->size);
        tagged_game_reset(game, &start);
        ReadStatus status = FORMATS[reader->options.format].read(input, game, error);
        if (status == READ_END || status == READ_FAILED)
            return status == READ_END;
        game->index = ++input->games;
        game->line = input->line;
        *found = status == READ_GAME && result_settle(game, error);
    } while (!*found && game_reader_reject(reader, error));
    if (*found)
        tagged_game_settle(game);
    return *found;
}

bool game_reader_blame(const GameReader *reader, Error *error) {
    const InputFile *input = &reader->input;
    Format format = reader->options.format;
    if (format == FORMAT_WTB)
        return error_prefix(error, "%s: game %zu", input->path, input->games);
    if (format == FORMAT_GGF || format == FORMAT_SGF || format == FORMAT_PGN || input->in_array)
        error_prefix(error, "game %zu", input->games);
    return error_prefix(error, "%s:%zu", input->path, input->line);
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
