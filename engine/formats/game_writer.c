// The writing half of game_file.h.
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/formats/game_file.h"
#include "engine/formats/ggf.h"
#include "engine/formats/jsonl.h"
#include "engine/formats/pgn.h"
#include "engine/formats/txt.h"
#include "engine/formats/wthor.h"

struct GameWriter {
    Format format;
    Path path; // as the user wrote it
    AtomicFile file;
    Buffer bytes;
    WthorSummary summary;
    FILE *spool; // WTHOR's games wait here for their count if `file` cannot be rewound
};

static bool txt_holds(const TaggedGame *game, Error *error) {
    if (!game_has_standard_start(&game->game))
        return error_set(error, ERROR_INPUT, "a transcript cannot hold a custom start");
    return game->game.length > 0 || tagged_game_has_fault(game) ||
           error_set(error, ERROR_INPUT, "a transcript cannot hold a game without moves");
}

bool format_holds(Format format, const TaggedGame *game, Error *error) {
    if (format == FORMAT_TXT   ? txt_holds(game, error)
        : format == FORMAT_WTB ? wthor_holds(game, error)
                               : true)
        return true;
    return error_set(error, ERROR_INPUT, "%s; write .ggf, .pgn or .jsonl instead", error->message);
}

static bool fail_to_write(const GameWriter *writer, Error *error) {
    return error_errno(error, "cannot write %s", writer->path.text);
}

// Writes `bytes` and empties it.
static bool flush_bytes(GameWriter *writer, FILE *stream, Error *error) {
    size_t size = writer->bytes.size;
    bool ok = fwrite(writer->bytes.data, 1, size, stream) == size || fail_to_write(writer, error);
    buffer_clear(&writer->bytes);
    return ok;
}

static bool put_header(GameWriter *writer, Error *error) {
    wthor_format_header(&writer->summary, &writer->bytes);
    return flush_bytes(writer, writer->file.stream, error);
}

static bool start_wthor(GameWriter *writer, Error *error) {
    if (writer->file.partial.text[0])
        return put_header(writer, error);
    writer->spool = tmpfile();
    return writer->spool || error_errno(error, "cannot make a temporary file");
}

static bool finish_wthor(GameWriter *writer, Error *error) {
    if (fseek(writer->spool ? writer->spool : writer->file.stream, 0, SEEK_SET) != 0)
        return fail_to_write(writer, error);
    bool ok = put_header(writer, error);
    while (ok && writer->spool && !feof(writer->spool)) {
        uint8_t chunk[4096];
        size_t size = fread(chunk, 1, sizeof chunk, writer->spool);
        ok = (!ferror(writer->spool) && fwrite(chunk, 1, size, writer->file.stream) == size) ||
             fail_to_write(writer, error);
    }
    return ok;
}

// Any unknown ending means transcripts, but a slip must not put them in place of a net or a run.
static bool check_ending(const char *path, Error *error) {
    static const char *const PRECIOUS[] = {".safetensors", ".sqlite", ".state"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(PRECIOUS); i++)
        if (strcasecmp(ending, PRECIOUS[i]) == 0)
            return error_set(
                error, ERROR_INPUT,
                "cannot write %s with games; name a .txt, .ggf, .pgn, .wtb or .jsonl file", ending);
    return true;
}

GameWriter *game_writer_open(const char *path, Format format, Error *error) {
    if (format == FORMAT_AUTO && !check_ending(path, error))
        return NULL;
    if (format == FORMAT_AUTO)
        format = format_of_path(path);
    if (format == FORMAT_OBF) {
        error_set(error, ERROR_INPUT,
                  "cannot write %s: OBF is only read; write .txt, .ggf, .pgn, .wtb or .jsonl",
                  path);
        return NULL;
    }
    GameWriter *writer = memory_new(1, sizeof *writer);
    writer->path = path_format("%s", path);
    writer->format = format == FORMAT_AUTO ? FORMAT_TXT : format;
    if (atomic_file_open(&writer->file, path_of_output(path), error) &&
        (format != FORMAT_WTB || start_wthor(writer, error)))
        return writer;
    game_writer_close(writer);
    return NULL;
}

bool game_writer_put(GameWriter *writer, const TaggedGame *game, Error *error) {
    if (!format_holds(writer->format, game, error))
        return false;
    if (writer->summary.games == UINT32_MAX)
        return error_set(error, ERROR_INPUT, "a WTHOR file holds no more games; split the input");
    Buffer *bytes = &writer->bytes;
    if (writer->format == FORMAT_WTB)
        wthor_format(game, &writer->summary, bytes);
    else if (writer->format == FORMAT_GGF)
        ggf_format(game, bytes);
    else if (writer->format == FORMAT_PGN)
        pgn_format(game, bytes);
    else if (writer->format == FORMAT_JSONL)
        jsonl_format(game, bytes);
    else
        txt_format(game, bytes);
    if (writer->format != FORMAT_WTB)
        buffer_put_u8(bytes, '\n');
    return flush_bytes(writer, writer->spool ? writer->spool : writer->file.stream, error);
}

bool game_writer_commit(GameWriter *writer, Error *error) {
    return (writer->format != FORMAT_WTB || finish_wthor(writer, error)) &&
           atomic_file_commit(&writer->file, error);
}

Format game_writer_format(const GameWriter *writer) {
    return writer->format;
}

bool game_writer_is_direct(const GameWriter *writer) {
    return !writer->file.partial.text[0];
}

void game_writer_close(GameWriter *writer) {
    if (!writer)
        return;
    if (writer->spool)
        fclose(writer->spool);
    atomic_file_discard(&writer->file);
    buffer_free(&writer->bytes);
    free(writer);
}
