#include "engine/formats/jsonl.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"

enum { SHOWN_BYTES = 12 }; // on each side of a mistake

#define BOOK_KEY "book_moves"
#define ADJUDICATED_KEY "adjudicated_from"
#define DETAILS_KEY "ending_details"

// Each has a number or null for each move.
static const char *const NOTE_KEYS[NOTE_KINDS] = {"move_values", "move_seconds", "pass_values",
                                                  "pass_seconds"};

static bool refuse(const char *key, const char *expected, Error *error) {
    return error_set(error, ERROR_INPUT, "\"%s\" must be %s", key, expected);
}

// NULL if it is missing or null.
static const cJSON *member(const cJSON *object, const char *key) {
    const cJSON *item = cJSON_GetObjectItem(object, key);
    return cJSON_IsNull(item) ? NULL : item;
}

static bool parse_moves(const cJSON *moves, Game *game, Error *error) {
    static const char EXPECTED[] = "a transcript such as \"f5d6\", or a list of squares";
    if (cJSON_IsString(moves))
        return transcript_play(moves->valuestring, game, error);
    if (!moves || !cJSON_IsArray(moves))
        return refuse("moves", EXPECTED, error);
    for (const cJSON *move = moves->child; move; move = move->next) {
        if (!cJSON_IsString(move))
            return refuse("moves", EXPECTED, error);
        if (!transcript_play(move->valuestring, game, error))
            return false;
    }
    return true;
}

static void parse_notes(const cJSON *list, MoveNotes *notes) {
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++) {
        if (strcasecmp(list->string, NOTE_KEYS[kind]) != 0)
            continue;
        int ply = 0;
        for (const cJSON *item = list->child; item; item = item->next, ply++)
            move_note_set(notes, kind, ply,
                          cJSON_IsString(item) ? number_parse(item->valuestring)
                                               : cJSON_GetNumberValue(item));
    }
}

static bool parse_member(const cJSON *item, TaggedGame *game, Error *error) {
    const char *key = item->string;
    char number[32];
    const char *text = item->valuestring;
    if (cJSON_IsNumber(item)) {
        snprintf(number, sizeof number, "%.15g", item->valuedouble);
        text = number;
    }
    Score score;
    if (strcasecmp(key, "result") == 0)
        return (text && score_parse(text, &score) && score_record(score, game)) ||
               refuse(key, "Black's margin in discs, as a number", error);
    if (strcasecmp(key, "size") == 0)
        return tagged_game_parse_size(game, text ? number_parse(text) : 0, error);
    if (strcasecmp(key, "start") == 0)
        return tagged_game_parse_start(game, text ? text : "", error) ||
               error_prefix(error, "start");
    if (text && strcasecmp(key, "ending") == 0)
        game->ending = ending_parse(text);
    if (text && strcasecmp(key, DETAILS_KEY) == 0)
        tagged_game_set_details(game, text);
    if (text && strcasecmp(key, BOOK_KEY) == 0)
        game->notes.book_moves = move_count_parse(text);
    if (text && strcasecmp(key, ADJUDICATED_KEY) == 0)
        game->notes.adjudicated_from = move_count_parse(text);
    if (cJSON_IsArray(item))
        parse_notes(item, &game->notes);
    return !text || tagged_game_parse_tag(game, KEY_JSON, key, text, error);
}

static bool parse_object(const cJSON *object, TaggedGame *game, Error *error) {
    for (const cJSON *item = object->child; item; item = item->next)
        if (!cJSON_IsNull(item) && !parse_member(item, game, error))
            return false;
    return parse_moves(member(object, "moves"), &game->game, error);
}

static bool refuse_syntax(const char *text, const char *end, Error *error) {
    const char *shown = text + text_cut(text, (size_t)MAX(0, end - text - SHOWN_BYTES));
    return error_set(error, ERROR_INPUT,
                     "the game is not one JSON object: see '%.*s'; write it like "
                     "{\"moves\":\"f5d6\"}, with null for a missing value and "
                     "within the limit of %d levels",
                     (int)text_cut(shown, (size_t)2 * SHOWN_BYTES), shown, CJSON_NESTING_LIMIT);
}

static bool parse_text(const char *text, TaggedGame *game, Error *error) {
    const char *end = text;
    cJSON *object = cJSON_ParseWithOpts(text, &end, true);
    bool ok = object ? parse_object(object, game, error) : refuse_syntax(text, end, error);
    cJSON_Delete(object);
    return ok;
}

// Where an object ends. cJSON gets one at a time, so that an array may be of any length.
typedef struct {
    int depth;
    bool in_string;
    char latest; // mark outside a string
} Scan;

// Copies up to the end of the object or of the line, and returns what is left.
static const char *scan_line(Scan *scan, const char *text, Buffer *object) {
    do {
        const char *next = scan->in_string ? text : skip_spaces(text);
        if (next > text) {
            memset(buffer_extend(object, (size_t)(next - text)), ' ', (size_t)(next - text));
            text = next;
            continue;
        }
        size_t length = scan->in_string && text[0] == '\\' && text[1] ? 2 : 1;
        buffer_put(object, text, length);
        scan->in_string ^= *text == '"';
        if (!scan->in_string) {
            scan->depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
            scan->latest = *text;
        }
        text += length;
    } while (*text && scan->depth > 0);
    return text;
}

// An object that is cut off must not swallow the next one.
static bool starts_next_game(const Scan *scan, const char *line) {
    return *line == '{' && scan->latest != ':' &&
           (scan->depth == 1 || (scan->latest != '[' && scan->latest != ','));
}

static ReadStatus read_object(InputFile *input, TaggedGame *game, Error *error) {
    size_t line = input->line;
    Scan scan = {0};
    buffer_clear(&input->text);
    do {
        input->rest = scan_line(&scan, input->rest, &input->text);
        if (input->text.size > MAX_LINE_BYTES)
            return input_refuse_length(input, MAX_LINE_BYTES, "check its closing }", error);
        if (scan.depth == 0 || scan.in_string)
            break;
        if (!input_advance(input, error))
            return READ_FAILED;
    } while (input->rest && !starts_next_game(&scan, input->rest));
    input->line = line;
    return parse_text(buffer_text(&input->text), game, error) ? READ_GAME : READ_BAD;
}

// Takes a bracket or a comma of an array of games.
static bool skip_mark(InputFile *input) {
    char mark = *input->rest;
    const char *next = skip_spaces(input->rest + 1);
    bool opens = mark == '[' && !input->in_array && strchr("{]", *next);
    if (!opens && mark != ',' && (mark != ']' || !input->in_array))
        return false;
    input->in_array ^= mark != ',';
    input->rest = next;
    return true;
}

ReadStatus jsonl_read(InputFile *input, TaggedGame *game, Error *error) {
    while (input_advance(input, error)) {
        const char *text = input->rest;
        if (!text && !input->in_array)
            return READ_END;
        if (!text) {
            input->in_array = false;
            error_set(error, ERROR_INPUT, "the array is cut off; end it with ]");
            return READ_BAD;
        }
        if (*text == '{')
            return read_object(input, game, error);
        if (skip_mark(input) || (!strpbrk(text, "{}") && title_skip(input)))
            continue;
        input->rest = input->in_array ? strpbrk(text + 1, "{]") : NULL;
        error_set(error, ERROR_INPUT,
                  "\"%.*s\" is not one JSON object; write each game like {\"moves\":\"f5d6\"}",
                  text_quote_length(text), text);
        return READ_BAD;
    }
    return READ_FAILED;
}

static void format_text(const char *key, const char *value, Buffer *text) {
    buffer_printf(text, ",\"%s\":", key);
    tag_quote(value, text);
}

static void format_notes(const MoveNotes *notes, int length, Buffer *text) {
    if (notes->book_moves > 0)
        buffer_printf(text, ",\"" BOOK_KEY "\":%d", notes->book_moves);
    if (notes->adjudicated_from > 0)
        buffer_printf(text, ",\"" ADJUDICATED_KEY "\":%d", notes->adjudicated_from);
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++) {
        if (!notes->known[kind])
            continue;
        buffer_printf(text, ",\"%s\":[", NOTE_KEYS[kind]);
        for (int ply = 0; ply < length; ply++) {
            if (ply > 0)
                buffer_put_u8(text, ',');
            if (move_note_is_known(notes, kind, ply))
                move_note_format(notes, kind, ply, false, text);
            else
                buffer_put(text, "null", 4);
        }
        buffer_put_u8(text, ']');
    }
}

void jsonl_format(const TaggedGame *game, Buffer *text) {
    buffer_printf(text, "{\"size\":%d", game->game.start.size);
    if (!game_has_standard_start(&game->game)) {
        buffer_printf(text, ",\"start\":\"");
        position_format(&game->game.start, 'X', "", text);
        buffer_put_u8(text, '"');
    }
    buffer_printf(text, ",\"moves\":\"");
    transcript_format(&game->game, text);
    buffer_put_u8(text, '"');
    Number result = tagged_game_result(game);
    if (result.known)
        buffer_printf(text, ",\"result\":%g", result.value);
    if (game->ending != ENDING_PLAYED)
        format_text("ending", ending_name(game->ending), text);
    if (game->details[0])
        format_text(DETAILS_KEY, game->details, text);
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        if (game->tags[tag][0])
            format_text(tag_key(tag, KEY_JSON), game->tags[tag], text);
    for (NumberTag tag = 0; tag < NUMBER_COUNT; tag++)
        if (game->numbers[tag].known)
            buffer_printf(text, ",\"%s\":%g", number_key(tag, KEY_JSON), game->numbers[tag].value);
    format_notes(&game->notes, game->game.length, text);
    buffer_put_u8(text, '}');
}
