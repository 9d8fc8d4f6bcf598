#include "engine/formats/jsonl.h"

#include <cJSON.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/formats/json_depth.h"
#include "engine/formats/source.h"
#include "engine/notation.h"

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

// NaN unless the whole text is a number.
static double number_of(const char *text) {
    if (!text)
        return NAN;
    char *end;
    double value = strtod(text, &end);
    return end == text || *skip_spaces(end) ? NAN : value;
}

static bool parse_member(const cJSON *item, TaggedGame *game, Error *error) {
    const char *key = item->string;
    char number[32];
    const char *text = item->valuestring;
    if (cJSON_IsNumber(item)) {
        snprintf(number, sizeof number, "%.15g", item->valuedouble);
        text = number;
    }
    if (strcasecmp(key, "result") == 0) {
        game->result = (Number){true, number_of(text)};
        return fabs(game->result.value) <= 2 * SQUARES ||
               refuse(key, "Black's margin in discs, as a number", error);
    }
    if (strcasecmp(key, "size") == 0)
        return tagged_game_parse_size(game, number_of(text), error);
    if (strcasecmp(key, "start") == 0)
        return tagged_game_parse_start(game, text ? text : "", error) ||
               error_prefix(error, "start");
    if (text && strcasecmp(key, "ending") == 0)
        game->ending = ending_parse(text);
    return !text || tagged_game_parse_tag(game, KEY_JSON, key, text, error);
}

static bool parse_object(const cJSON *object, TaggedGame *game, Error *error) {
    for (const cJSON *item = object->child; item; item = item->next)
        if (!cJSON_IsNull(item) && !parse_member(item, game, error))
            return false;
    return parse_moves(member(object, "moves"), &game->game, error);
}

static bool parse_line(const char *line, TaggedGame *game, Error *error) {
    const char *end = line;
    cJSON *object = cJSON_ParseWithOpts(line, &end, false);
    bool ok = object && cJSON_IsObject(object) && text_is_idle(end)
                  ? parse_object(object, game, error)
                  : json_check_depth(line, end, error) &&
                        error_set(error, ERROR_INPUT,
                                  "the line is not one JSON object (see byte %td); write each game "
                                  "on a line, like {\"moves\":\"f5d6\"}",
                                  end - line + 1);
    cJSON_Delete(object);
    return ok;
}

ReadStatus jsonl_read(Source *source, TaggedGame *game, Error *error) {
    do {
        if (!source_advance(source, error))
            return READ_FAILED;
        if (!source->rest)
            return READ_END;
    } while (!strpbrk(source->rest, "{}") && source_skip_title(source));
    const char *line = source->rest;
    source->rest = NULL;
    return parse_line(line, game, error) ? READ_GAME : READ_BAD;
}

static void format_text(const char *key, const char *value, Buffer *text) {
    buffer_printf(text, ",\"%s\":", key);
    tag_quote(value, text);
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
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        if (game->tags[tag][0])
            format_text(tag_key(tag, KEY_JSON), game->tags[tag], text);
    for (NumberTag tag = 0; tag < NUMBER_COUNT; tag++)
        if (game->numbers[tag].known)
            buffer_printf(text, ",\"%s\":%g", number_key(tag, KEY_JSON), game->numbers[tag].value);
    buffer_put_u8(text, '}');
}
