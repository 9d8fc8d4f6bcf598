#include "engine/formats/pgn.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"

// Black's margin with komi counted, where Result and Komi do not give it.
#define MARGIN_KEY "Margin"

enum { KEY_BYTES = 32 };

typedef struct {
    TaggedGame *game;
    InputFile *input;
    char first_key[KEY_BYTES];
    size_t bytes;
    bool in_moves, ended;
    bool in_comment, comment_closes;
    int variations; // open ones
} Parser;

static bool apply_tag(Parser *parser, const char *key, const char *value, Error *error) {
    TaggedGame *game = parser->game;
    Score score;
    if (strcasecmp(key, "Result") == 0)
        return (score_parse_pair(value, &score) && score_record(score, game)) ||
               error_set(error, ERROR_INPUT,
                         "the result is \"%.*s\"; write Black's discs and White's, such as 34-30",
                         text_quote_length(value), value);
    if (strcasecmp(key, MARGIN_KEY) == 0)
        return (score_parse(value, &score) && score_record(score, game)) ||
               error_set(error, ERROR_INPUT, MARGIN_KEY " must be Black's margin, such as -9.5");
    if (strcasecmp(key, "Size") == 0)
        return tagged_game_parse_size(game, strtod(value, NULL), error);
    if (strcasecmp(key, "FEN") == 0)
        return tagged_game_parse_start(game, value, error) || error_prefix(error, "FEN");
    if (strcasecmp(key, "Termination") == 0)
        game->ending = ending_parse(value);
    return tagged_game_parse_tag(game, KEY_PGN, key, value, error);
}

// Returns what follows the key of the tag pair at `text`.
static const char *scan_key(const char *text, char key[KEY_BYTES]) {
    text = skip_spaces(text + 1);
    const char *end = text;
    while (*end && *end != '"' && *end != ']' && skip_spaces(end) == end)
        end++;
    snprintf(key, KEY_BYTES, "%.*s", (int)MIN(end - text, KEY_BYTES), text);
    return skip_spaces(end);
}

// Many programs leave the quotes in a name unescaped, so only one before "]" ends the value.
static bool parse_tag(Parser *parser, const char **text, Error *error) {
    char key[KEY_BYTES];
    const char *at = scan_key(*text, key);
    Buffer *value = &parser->input->word;
    if (!parser->first_key[0])
        memcpy(parser->first_key, key, sizeof key);
    buffer_clear(value);
    bool quoted = *at == '"';
    for (at += quoted; quoted && *at; at++) {
        if (*at == '"' && *skip_spaces(at + 1) == ']') {
            *text = skip_spaces(at + 1) + 1;
            return apply_tag(parser, key, buffer_text(value), error);
        }
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_put_u8(value, (uint8_t)*at);
    }
    *text += strlen(*text);
    return error_set(error, ERROR_INPUT, "the tag is broken; write it like [Black \"Name\"]");
}

// The word at `text` in plain characters. Returns what follows it.
static const char *scan_word(const char *text, Buffer *word) {
    buffer_clear(word);
    size_t length = 0;
    for (char mark = notation_character(text, &length);
         word->size == 0 || !strchr(SPACES "{}()[;!?$#%", mark);
         mark = notation_character(text, &length)) {
        buffer_put_u8(word, (uint8_t)mark);
        text += length;
    }
    return text;
}

// Marks that judge a move, such as "!?", "#" and "$14".
static const char *skip_glyphs(const char *text) {
    size_t length = 0;
    for (char mark; (mark = notation_character(text, &length)) && strchr("!?#$", mark);)
        text += length + (mark == '$' ? strspn(text + length, DIGITS) : 0);
    return text;
}

static bool parse_word(Parser *parser, const char **text, Error *error) {
    const char *end = skip_glyphs(*text);
    if (end > *text) {
        *text = end;
        return true;
    }
    end = scan_word(*text, &parser->input->word);
    const char *word = buffer_text(&parser->input->word);
    Game *game = &parser->game->game;
    const char *after_number = word + strspn(word, DIGITS);
    long number = strtol(word, NULL, 10);
    bool dotted = after_number > word && *after_number == '.';
    // Games without tags or results are told apart by their first move's number.
    parser->ended = dotted && number == 1 && after_number[1] != '.' && game->length > 1 &&
                    parser->variations == 0;
    if (parser->ended)
        return true;
    *text = skip_glyphs(end);
    bool is_first_word = !parser->in_moves && !parser->first_key[0];
    parser->in_moves = true;
    Score score;
    if (parser->variations > 0)
        return true;
    if (score_parse_pair(word, &score)) {
        parser->ended = true;
        return score_record(score, parser->game) ||
               error_set(error, ERROR_INPUT, "the result after the moves is not that of the tag");
    }
    if (is_first_word && dotted && number > 1)
        return error_set(error, ERROR_INPUT,
                         "a game starts with move number %ld; if it goes on from the one above, "
                         "remove the result between them",
                         number);
    bool numbered = dotted || number == game->length / 2 + 1 || number == game->length + 1;
    return transcript_play(numbered ? after_number : word, game, error);
}

// Whether the next brace closes the open comment.
static bool comment_closes(InputFile *input) {
    size_t offset = 0;
    for (const char *line = input->rest; line; line = input_peek(input, &offset)) {
        const char *brace = strpbrk(line, "{}");
        if (brace)
            return *brace == '}';
    }
    return false;
}

static bool starts_next_game(Parser *parser, const char *text) {
    char key[KEY_BYTES];
    const char *value = scan_key(text, key);
    if (parser->in_comment) { // one that is left open must not swallow the games after it
        if (*value == '"' && !parser->comment_closes)
            parser->comment_closes = comment_closes(parser->input);
        return *value == '"' && !parser->comment_closes;
    }
    for (Tag tag = TAG_BLACK; tag <= TAG_WHITE; tag++)
        if (parser->game->tags[tag][0] && strcasecmp(key, tag_key(tag, KEY_PGN)) == 0)
            return true;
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
        parser->comment_closes &= parser->in_comment;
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

// Within braces no line is idle, whatever it starts with.
static bool advance(Parser *parser, Error *error) {
    InputFile *input = parser->input;
    if (!parser->in_comment)
        return input_advance(input, error);
    if (!input_next_line(input, error))
        return false;
    input->rest = input->rest ? skip_spaces(input->rest) : NULL;
    return true;
}

static ReadStatus find_start(InputFile *input, Error *error) {
    while (input_advance(input, error)) {
        if (!input->rest)
            return READ_END;
        if (*input->rest == ';')
            input->rest = NULL;
        else if (strchr("[{", *input->rest) || !title_skip(input))
            return READ_GAME;
    }
    return READ_FAILED;
}

// With READ_GAME, there may have been only a comment.
static ReadStatus read_game(Parser *parser, Error *error) {
    InputFile *input = parser->input;
    ReadStatus status = READ_GAME;
    size_t line = input->line;
    Error later; // only a game's first fault is told
    while (input->rest && !parser->ended) {
        const char *before = input->rest;
        if (!parse_next(parser, &input->rest, status == READ_GAME ? error : &later) &&
            status == READ_GAME) {
            status = READ_BAD;
            line = input->line;
        }
        parser->bytes += (size_t)(input->rest - before);
        if (parser->bytes > MAX_GAME_BYTES)
            return input_refuse_length(input, MAX_GAME_BYTES, "shorten its comments", error);
        if (!parser->in_comment && !parser->variations && !parser->in_moves &&
            !parser->first_key[0])
            break;
        if (!parser->ended && !advance(parser, error))
            return READ_FAILED;
    }
    input->line = line;
    if (status == READ_BAD || (!parser->in_comment && parser->variations == 0))
        return status;
    error_set(error, ERROR_INPUT, "a %s after move %d is never closed; close it",
              parser->in_comment ? "{" : "(", parser->game->game.length);
    return READ_BAD;
}

ReadStatus pgn_read(InputFile *input, TaggedGame *game, Error *error) {
    for (;;) {
        Parser parser = {.game = game, .input = input};
        ReadStatus status = find_start(input, error);
        if (status == READ_GAME)
            status = read_game(&parser, error);
        if (status != READ_GAME || parser.in_moves || parser.first_key[0])
            return status;
    }
}

static void format_tag(const char *key, const char *value, Buffer *text) {
    buffer_printf(text, "[%s ", key);
    tag_quote(value, text);
    buffer_put(text, "]\n", 2);
}

// Whether a reader gets the game's result from this score and the other tags.
static bool gives_result(const TaggedGame *game, Score score) {
    TaggedGame read = {.game = game->game, .ending = game->ending};
    read.numbers[NUMBER_KOMI] = game->numbers[NUMBER_KOMI];
    Error ignored;
    return score_record(score, &read) && result_settle(&read, &ignored) &&
           tagged_game_result(&read).value == tagged_game_result(game).value;
}

void pgn_format(const TaggedGame *game, Buffer *text) {
    int size = game->game.start.size;
    Score pair = result_as_pair(game);
    char score[40] = "*";
    if (pair.kind == SCORE_DISCS)
        snprintf(score, sizeof score, "%g-%g", pair.discs[BLACK], pair.discs[WHITE]);
    else if (pair.kind == SCORE_WINNER)
        snprintf(score, sizeof score, "%s", pair.margin > 0 ? "1-0" : "0-1");
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        if (game->tags[tag][0])
            format_tag(tag_key(tag, KEY_PGN), game->tags[tag], text);
    format_tag("Result", score, text);
    if (!gives_result(game, pair))
        buffer_printf(text, "[" MARGIN_KEY " \"%g\"]\n", tagged_game_result(game).value);
    if (game->ending != ENDING_PLAYED)
        format_tag("Termination", ending_name(game->ending), text);
    for (NumberTag tag = 0; tag < NUMBER_BLACK_DISCS; tag++) // Result has the discs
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
