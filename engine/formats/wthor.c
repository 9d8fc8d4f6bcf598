#include "engine/formats/wthor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "engine/formats/notation.h"
#include "engine/formats/wthor_names.h"

enum { HEADER_BYTES = 16, RECORD_BYTES = 68, RECORD_MOVES = 60, NO_THEORY = 255 };

static bool refuse_count(const InputFile *input, const char *truth, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "%s: the WTHOR header counts %" PRIu32 " games, but the file is %s; it is "
                     "damaged or not a file of games, so get a new copy",
                     input->path, input->header.games, truth);
}

// The length of a pipe shows only at its end.
static bool check_length(const InputFile *input, Error *error) {
    struct stat info;
    off_t expected = HEADER_BYTES + (off_t)input->header.games * RECORD_BYTES;
    if (stat(input->path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == expected)
        return true;
    return refuse_count(input, info.st_size < expected ? "too short" : "too long", error);
}

static bool read_header(InputFile *input, Error *error) {
    uint8_t bytes[HEADER_BYTES];
    size_t got;
    if (!text_file_read(input->file, bytes, sizeof bytes, &got, error))
        return false;
    Reader header = reader_of(bytes, got);
    reader_u32(&header); // the day it was made
    input->header.games = reader_u32(&header);
    if (reader_u16(&header) > 0 && input->header.games == 0)
        return error_set(error, ERROR_INPUT,
                         "%s is a WTHOR list of names; name a .wtb file, and keep WTHOR.JOU and "
                         "WTHOR.TRN in its folder",
                         input->path);
    input->header.year = reader_u16(&header);
    int size = reader_u8(&header);
    int type = reader_u8(&header);
    input->header.theory_empties = reader_u8(&header);
    input->header.read = true;
    if (got < sizeof bytes || (size != 0 && size != 8) || type != 0 ||
        input->header.theory_empties > RECORD_MOVES)
        return error_set(error, ERROR_INPUT,
                         "%s does not start with the header of a WTHOR file of 8x8 games; check "
                         "the path and the format",
                         input->path);
    return check_length(input, error) &&
           wthor_names_find(input->path, WTHOR_PLAYERS, &input->header.players, error) &&
           wthor_names_find(input->path, WTHOR_EVENTS, &input->header.events, error);
}

static void look_up(InputFile *input, const Buffer *names, NumberTag id, TaggedGame *game,
                    Tag tag) {
    size_t index = (size_t)game->numbers[id].value;
    if (names->size == 0 || wthor_names_apply(names, index, game, tag) ||
        input->header.names_missed)
        return;
    input->header.names_missed = true;
    log_line(input->log, "%s: game %zu has the id %zu, which WTHOR.%s lacks; get a newer list",
             input->path, input->games + 1, index, tag == TAG_EVENT ? "TRN" : "JOU");
}

// Games from other formats are written with ids of 0, which name nobody.
static void name_game(InputFile *input, TaggedGame *game) {
    const Number *ids = game->numbers;
    if (!ids[NUMBER_EVENT_ID].value && !ids[NUMBER_BLACK_ID].value && !ids[NUMBER_WHITE_ID].value)
        return;
    look_up(input, &input->header.events, NUMBER_EVENT_ID, game, TAG_EVENT);
    look_up(input, &input->header.players, NUMBER_BLACK_ID, game, TAG_BLACK);
    look_up(input, &input->header.players, NUMBER_WHITE_ID, game, TAG_WHITE);
}

static bool parse_moves(Reader *record, Game *game, Error *error) {
    for (int ply = 0; ply < RECORD_MOVES; ply++) {
        int code = reader_u8(record);
        int row = code / 10 - 1;
        int column = code % 10 - 1;
        if (code == 0)
            continue;
        if (ply != game->length)
            return error_set(error, ERROR_INPUT, "move %d is missing, but later ones are there",
                             game->length + 1);
        if (row < 0 || row > 7 || column < 0 || column > 7)
            return error_set(error, ERROR_INPUT, "move %d has the code %d, which is not a square",
                             ply + 1, code);
        if (!game_play(game, 8 * row + column))
            return move_refuse(game, 8 * row + column, error);
    }
    return true;
}

static bool parse_record(InputFile *input, Reader record, TaggedGame *game, Error *error) {
    game->game = game_start(8);
    for (NumberTag id = NUMBER_EVENT_ID; id <= NUMBER_WHITE_ID; id++)
        game->numbers[id] = (Number){true, reader_u16(&record)};
    name_game(input, game);
    int discs = reader_u8(&record);
    int theory = reader_u8(&record);
    if (discs > SQUARES || (theory > SQUARES && theory != NO_THEORY))
        return error_set(error, ERROR_INPUT, "a score is above 64 discs, so the record is damaged");
    game->result = (Number){true, 2 * discs - SQUARES};
    if (input->header.theory_empties > 0 && theory != NO_THEORY) {
        game->numbers[NUMBER_THEORY_SCORE] = (Number){true, 2 * theory - SQUARES};
        game->numbers[NUMBER_THEORY_EMPTIES] = (Number){true, input->header.theory_empties};
    }
    if (input->header.year > 0)
        snprintf(game->tags[TAG_DATE], sizeof game->tags[TAG_DATE], "%d", input->header.year);
    return parse_moves(&record, &game->game, error);
}

ReadStatus wthor_read(InputFile *input, TaggedGame *game, Error *error) {
    uint8_t bytes[RECORD_BYTES];
    size_t got;
    if ((!input->header.read && !read_header(input, error)) ||
        !text_file_read(input->file, bytes, sizeof bytes, &got, error))
        return READ_FAILED;
    bool expected = input->games < input->header.games;
    if (got != (expected ? sizeof bytes : 0)) {
        refuse_count(input, expected ? "too short" : "too long", error);
        return READ_FAILED;
    }
    if (!expected)
        return READ_END;
    return parse_record(input, reader_of(bytes, got), game, error) ? READ_GAME : READ_BAD;
}

static bool is_disc_margin(Number margin) {
    return margin.known && fabs(margin.value) <= SQUARES && fmod(margin.value, 2) == 0;
}

bool wthor_holds(const TaggedGame *game, Error *error) {
    int size = game->game.start.size;
    if (size != 8)
        return error_set(error, ERROR_INPUT, "WTHOR holds only 8x8 games, not %dx%d", size, size);
    if (!game_has_standard_start(&game->game))
        return error_set(error, ERROR_INPUT, "WTHOR cannot hold a custom start");
    // The archive itself has a few games that stop early, with a score. Those may go back in, and
    // a game that was lost by a fault is written as they are.
    bool has_place = game->numbers[NUMBER_EVENT_ID].known || tagged_game_has_fault(game);
    return position_is_over(&game->game.now) || (has_place && is_disc_margin(game->result)) ||
           error_set(error, ERROR_INPUT, "WTHOR cannot hold a game left unfinished after move %d",
                     game->game.length);
}

static uint8_t discs_of(double margin) {
    return (uint8_t)((margin + SQUARES) / 2);
}

static int year_of(const char *date) {
    return strspn(date, "0123456789") == 4 ? (int)strtol(date, NULL, 10) : 0;
}

void wthor_format(const TaggedGame *game, WthorSummary *summary, Buffer *out) {
    Number theory = game->numbers[NUMBER_THEORY_SCORE];
    int empties = is_disc_margin(theory) ? (int)game->numbers[NUMBER_THEORY_EMPTIES].value : 0;
    int year = year_of(game->tags[TAG_DATE]);
    if (summary->games++ == 0)
        *summary = (WthorSummary){1, year, empties <= RECORD_MOVES ? empties : 0};
    if (year != summary->year)
        summary->year = 0;

    for (NumberTag id = NUMBER_EVENT_ID; id <= NUMBER_WHITE_ID; id++)
        buffer_put_u16(out, (uint16_t)game->numbers[id].value);
    const Position *end = &game->game.now;
    uint8_t discs =
        discs_of(position_is_over(end) ? position_margin(end, BLACK) : game->result.value);
    buffer_put_u8(out, discs);
    if (summary->theory_empties == 0) // with no square empty, theory and result agree
        buffer_put_u8(out, discs);
    else
        buffer_put_u8(out, empties == summary->theory_empties ? discs_of(theory.value) : NO_THEORY);
    for (int ply = 0; ply < RECORD_MOVES; ply++) {
        int square = ply < game->game.length ? game->game.moves[ply] : -1;
        buffer_put_u8(out, (uint8_t)(square < 0 ? 0 : 10 * (square / 8 + 1) + square % 8 + 1));
    }
}

void wthor_format_header(const WthorSummary *summary, Buffer *out) {
    time_t now = time(NULL);
    struct tm day = {0};
    gmtime_r(&now, &day);
    const uint8_t date[] = {(uint8_t)(19 + day.tm_year / 100), (uint8_t)(day.tm_year % 100),
                            (uint8_t)(day.tm_mon + 1), (uint8_t)day.tm_mday};
    buffer_put(out, date, sizeof date);
    buffer_put_u32(out, summary->games);
    buffer_put_u16(out, 0);
    buffer_put_u16(out, (uint16_t)summary->year);
    const uint8_t kind[] = {8, 0, (uint8_t)summary->theory_empties, 0};
    buffer_put(out, kind, sizeof kind);
}
