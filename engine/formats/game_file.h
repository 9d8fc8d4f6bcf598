// Files of games in any format, read and written a game at a time. See docs/files.md.
#pragma once

#include "base/log.h"
#include "engine/formats/tagged_game.h"

typedef enum {
    FORMAT_AUTO,
    FORMAT_TXT,
    FORMAT_GGF,
    FORMAT_PGN,
    FORMAT_WTB,
    FORMAT_JSONL,
    FORMAT_OBF, // this and the rest are only read
    FORMAT_CSV, // these two are told by their content, not by an ending
    FORMAT_SGF,
    FORMAT_COUNT
} Format;

const char *format_name(Format format);  // "txt", "ggf" and so on
Format format_of_path(const char *path); // by the ending; FORMAT_AUTO if that says nothing

// {0} suits most callers.
typedef struct {
    Format format;   // FORMAT_AUTO: by the ending, and by the content if that is .txt or unknown
    Format fallback; // if the content says nothing either; transcripts by default
    const char *encoding; // of text; NULL for UTF-8
    int size;             // of games that do not state theirs, such as transcripts; 0 means 8
    bool skip_bad;        // count bad games instead of failing; a broken file still fails
    void (*on_skip)(void *context, const Error *why); // may be NULL
    void *context;
    Log log; // for titles that are skipped, and names that are missing
} ReadOptions;

typedef struct GameReader GameReader;

// "-" is standard input.
GameReader *game_reader_open(const char *path, ReadOptions options, Error *error);
void game_reader_close(GameReader *reader); // accepts NULL

// The next game: legal, perhaps unfinished, and in accord with its recorded result. *found is false
// after the last. An error names the file, the line or index, and the move.
bool game_reader_next(GameReader *reader, TaggedGame *game, bool *found, Error *error);

// Puts the place of the latest game before the message and returns false.
bool game_reader_blame(const GameReader *reader, Error *error);

// For a game that the caller cannot use, for the reason in `error`. With skip_bad, counts it and
// returns true; otherwise like game_reader_blame().
bool game_reader_reject(GameReader *reader, Error *error);

Format game_reader_format(const GameReader *reader);
size_t game_reader_skipped(const GameReader *reader);

typedef struct GameWriter GameWriter;

// Whether the format can hold the game; the error says why not.
bool format_holds(Format format, const TaggedGame *game, Error *error);

// "-" is standard output. FORMAT_AUTO goes by the ending, and means transcripts if that says
// nothing. An older file stays as it was until the commit.
GameWriter *game_writer_open(const char *path, Format format, Error *error);
bool game_writer_put(GameWriter *writer, const TaggedGame *game, Error *error);
bool game_writer_commit(GameWriter *writer, Error *error);
void game_writer_close(GameWriter *writer); // discards what was not committed; accepts NULL

Format game_writer_format(const GameWriter *writer);

// Whether games go straight to a pipe or a device, with no older file to keep.
bool game_writer_is_direct(const GameWriter *writer);
