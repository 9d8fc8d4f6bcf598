#include "engine/formats/pgn.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/source.h"
#include "engine/notation.h"

#define DIGITS "0123456789"

typedef struct {
    Number margin;    // for Black
    bool winner_only; // as in chess, so only the sign counts
} Score;

typedef struct {
    TaggedGame *game;
    Buffer *word;
    char first_key[32];
    Score score;
    size_t bytes;
    bool in_moves, in_comment, ended;
    int variations; // open ones
} Parser;

// "34-30", "1-0", "0-1", "1/2-1/2", or "*" for none.
static bool parse_score(const char *text, Score *score) {
    *score = (Score){0};
    if (!text[strspn(text, "*? ")] || strcmp(text, "0-0") == 0)
        return true;
    if (strcmp(text, "1/2-1/2") == 0 || strcmp(text, "½-½") == 0) {
        *score = (Score){{true, 0}, true};
        return true;
    }
    char *end;
    double black = strtod(text, &end);
    const char *dash = skip_spaces(end);
    if (end == text || (*dash != '-' && *dash != ':'))
        return false;
    double white = strtod(dash + 1, &end);
    *score = (Score){{true, black - white}, black + white == 1};
    return end != dash + 1 && !*skip_spaces(end) && black >= 0 && white >= 0 &&
           black + white <= 2 * SQUARES;
}

static bool apply_tag(Parser *parser, const char *key, const char *value, Error *error) {
    TaggedGame *game = parser->game;
    if (strcasecmp(key, "Result") == 0)
        return parse_score(value, &parser->score) ||
               error_set(error, ERROR_INPUT,
                         "the result is \"%.*s\"; write Black's discs and White's, such as 34-30",
                         text_quote_length(value), value);
    if (strcasecmp(key, "Size") == 0)
        return tagged_game_parse_size(game, strtod(value, NULL), error);
    if (strcasecmp(key, "FEN") == 0)
        return tagged_game_parse_start(game, value, error) || error_prefix(error, "FEN");
    if (strcasecmp(key, "Termination") == 0)
        game->ending = ending_parse(value);
    return tagged_game_parse_tag(game, KEY_PGN, key, value, error);
}

// Returns what follows the key of the tag pair at `text`.
static const char *scan_key(const char *text, char *key, size_t capacity) {
    text = skip_spaces(text + 1);
    size_t length = strcspn(text, SPACES "\"]");
    snprintf(key, capacity, "%.*s", (int)MIN(length, capacity), text);
    return skip_spaces(text + length);
}

// Many programs leave the quotes in a name unescaped, so only one before "]" ends the value.
static bool parse_tag(Parser *parser, const char **text, Error *error) {
    char key[sizeof parser->first_key];
    const char *at = scan_key(*text, key, sizeof key);
    if (!parser->first_key[0])
        memcpy(parser->first_key, key, sizeof key);
    buffer_clear(parser->word);
    bool quoted = *at == '"';
    for (at += quoted; quoted && *at; at++) {
        if (*at == '"' && *skip_spaces(at + 1) == ']') {
            *text = skip_spaces(at + 1) + 1;
            return apply_tag(parser, key, buffer_text(parser->word), error);
        }
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_put_u8(parser->word, (uint8_t)*at);
    }
    *text += strlen(*text);
    return error_set(error, ERROR_INPUT, "the tag is broken; write it like [Black \"Name\"]");
}

static int sign(double value) {
    return (value > 0) - (value < 0);
}

static bool apply_last_word(Parser *parser, Score score, Error *error) {
    parser->ended = true;
    Score tag = parser->score;
    if (!tag.margin.known)
        parser->score = score;
    if (!tag.margin.known || !score.margin.known || tag.margin.value == score.margin.value ||
        ((tag.winner_only || score.winner_only) &&
         sign(tag.margin.value) == sign(score.margin.value)))
        return true;
    return error_set(error, ERROR_INPUT, "the result after the moves is not that of the tag");
}

static bool parse_word(Parser *parser, const char **text, Error *error) {
    const char *start = *text;
    size_t length = 1 + strcspn(start + 1, SPACES "{}()[;!?$#%");
    *text += length;
    parser->in_moves = true;
    if (parser->variations > 0 || strchr("!?$", *start))
        return true;
    buffer_clear(parser->word);
    buffer_put(parser->word, start, length);
    const char *word = buffer_text(parser->word);
    Score score;
    if (parse_score(word, &score))
        return apply_last_word(parser, score, error);
    Game *game = &parser->game->game;
    const char *after_number = word + strspn(word, DIGITS);
    long number = strtol(word, NULL, 10);
    bool numbered =
        *after_number == '.' || number == game->length / 2 + 1 || number == game->length + 1;
    return transcript_play(numbered ? after_number : word, game, error);
}

static bool starts_next_game(const Parser *parser, const char *text) {
    char key[sizeof parser->first_key];
    const char *value = scan_key(text, key, sizeof key);
    if (parser->in_comment) // one that is left open must not swallow the games after it
        return *value == '"';
    return parser->in_moves || (key[0] && strcasecmp(key, parser->first_key) == 0);
}

// Takes one tag, word or mark from *text, unless it belongs to the next game.
static bool parse_next(Parser *parser, const char **text, Error *error) {
    char mark = **text;
    if (mark == '[' && starts_next_game(parser, *text)) {
        parser->ended = true;
    } else if (parser->in_comment || mark == '{') {
        *text += strcspn(*text, "}");
        parser->in_comment = !**text;
        *text += !parser->in_comment;
    } else if (mark == ';') {
        *text += strlen(*text);
    } else if (mark == '(' || mark == ')') {
        parser->variations = MAX(0, parser->variations + (mark == '(' ? 1 : -1));
        ++*text;
    } else if (mark != '[') {
        return parse_word(parser, text, error);
    } else {
        return parse_tag(parser, text, error);
    }
    return true;
}

// A winner without a score has the board's margin, or, as on servers, all discs if play stopped.
static bool finish(const Parser *parser, Error *error) {
    TaggedGame *game = parser->game;
    const Position *end = &game->game.now;
    if (parser->in_comment || parser->variations > 0)
        return error_set(error, ERROR_INPUT, "a %s after move %d is never closed; close it",
                         parser->in_comment ? "{" : "(", game->game.length);
    game->result = parser->score.margin;
    if (!parser->score.winner_only)
        return true;
    int winner = sign(game->result.value);
    if (position_is_over(end) && winner == sign(position_margin(end, BLACK))) {
        game->result.value = position_margin(end, BLACK);
    } else if (position_is_over(end) && game->ending == ENDING_PLAYED) {
        return error_set(error, ERROR_INPUT,
                         "the recorded winner is wrong: move %d ends the game at %+d for Black; "
                         "correct the result or the moves",
                         game->game.length, position_margin(end, BLACK));
    } else {
        game->result.value = winner * end->size * end->size;
        if (game->ending == ENDING_PLAYED)
            game->ending = winner ? ENDING_RESIGNED : ENDING_AGREED;
    }
    return true;
}

static bool starts_game(const char *text) {
    const char *move = text + strspn(text, DIGITS ". ");
    return *text == '[' || (isalpha((unsigned char)move[0]) && isdigit((unsigned char)move[1]));
}

static ReadStatus find_start(Source *source, Error *error) {
    while (source_advance(source, error)) {
        if (!source->rest)
            return READ_END;
        const char *close = *source->rest == '{' ? strchr(source->rest, '}') : NULL;
        if (close)
            source->rest = close + 1;
        else if (*source->rest == ';')
            source->rest = NULL;
        else if (starts_game(source->rest) || *source->rest == '{' || !source_skip_title(source))
            return READ_GAME;
    }
    return READ_FAILED;
}

ReadStatus pgn_read(Source *source, TaggedGame *game, Error *error) {
    ReadStatus status = find_start(source, error);
    if (status != READ_GAME)
        return status;
    Parser parser = {.game = game, .word = &source->text};
    size_t line = source->line;
    Error later; // only a game's first fault is told
    while (source->rest && !parser.ended) {
        const char *before = source->rest;
        if (!parse_next(&parser, &source->rest, status == READ_GAME ? error : &later) &&
            status == READ_GAME) {
            status = READ_BAD;
            line = source->line;
        }
        parser.bytes += (size_t)(source->rest - before);
        if (parser.bytes > MAX_GAME_BYTES) {
            error_set(error, ERROR_INPUT,
                      "the game is longer than the limit of %d bytes; shorten its comments",
                      MAX_GAME_BYTES);
            text_file_blame(source->file, error);
            return READ_FAILED;
        }
        if (!parser.ended && !source_advance(source, error))
            return READ_FAILED;
    }
    source->line = line;
    return status == READ_GAME && finish(&parser, error) ? READ_GAME : READ_BAD;
}

static void format_tag(const char *key, const char *value, Buffer *text) {
    buffer_printf(text, "[%s ", key);
    tag_quote(value, text);
    buffer_put(text, "]\n", 2);
}

void pgn_format(const TaggedGame *game, Buffer *text) {
    int size = game->game.start.size;
    char score[40] = "*";
    Number result = tagged_game_result(game);
    if (result.known) {
        double discs = fmax(size * size, fabs(result.value));
        snprintf(score, sizeof score, "%g-%g", (discs + result.value) / 2,
                 (discs - result.value) / 2);
    }
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        if (game->tags[tag][0])
            format_tag(tag_key(tag, KEY_PGN), game->tags[tag], text);
    format_tag("Result", score, text);
    if (game->ending != ENDING_PLAYED)
        format_tag("Termination", ending_name(game->ending), text);
    for (NumberTag tag = 0; tag < NUMBER_COUNT; tag++)
        if (game->numbers[tag].known)
            buffer_printf(text, "[%s \"%g\"]\n", number_key(tag, KEY_PGN),
                          game->numbers[tag].value);
    if (size != 8)
        buffer_printf(text, "[Size \"%d\"]\n", size);
    if (!game_has_standard_start(&game->game)) {
        buffer_printf(text, "[FEN \"");
        position_format(&game->game.start, 'X', "", text);
        buffer_printf(text, "\"]\n");
    }
    for (int ply = 0; ply < game->game.length; ply++) {
        SquareText move = square_text(game->game.moves[ply], size);
        if (ply % 2 == 0)
            buffer_printf(text, "\n%d.", ply / 2 + 1);
        const char word[] = {' ', (char)toupper((unsigned char)move.text[0]), move.text[1]};
        buffer_put(text, word, sizeof word);
    }
    buffer_printf(text, "\n%s\n", score);
}
