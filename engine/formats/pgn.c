#include "engine/formats/pgn.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"
#include "engine/time_text.h"

// Black's margin with komi counted, where Result and Komi do not give it.
#define MARGIN_KEY "Margin"

#define START_KEY "GameStartTime"

enum { KEY_BYTES = 32 };

// The words of cutechess and fastchess: the Termination, and what follows the loser's colour in the
// last comment.
static const struct {
    const char *termination, *comment;
} ENDINGS[ENDING_COUNT] = {
    [ENDING_PLAYED] = {"normal", NULL},
    [ENDING_RESIGNED] = {"resigned", " resigns"},
    [ENDING_TIMEOUT] = {"time forfeit", " loses on time"},
    [ENDING_AGREED] = {"agreed", NULL},
    [ENDING_CRASHED] = {"abandoned", " disconnects"},
    [ENDING_HUNG] = {"stalled connection", "'s connection stalls"},
    [ENDING_ILLEGAL] = {"illegal move", " makes an illegal move"},
};

typedef struct {
    TaggedGame *game;
    InputFile *input;
    char first_key[KEY_BYTES];
    size_t bytes;
    bool in_moves, ended;
    bool in_comment, comment_closes;
    int variations; // open ones
    bool is_adjudication;
    TimeText start; // the date with its time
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
    if (strcasecmp(key, "Termination") == 0) {
        game->ending = ending_parse(value);
        parser->is_adjudication = strcasecmp(value, "adjudication") == 0;
    }
    if (strcasecmp(key, START_KEY) == 0)
        date_from_pgn(value, &parser->start);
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

// Whether `text` reads like "Black disconnects: DETAILS". People's games are "abandoned" too, so
// only this tells a crash.
static bool parse_forfeit(const char *text, TaggedGame *game) {
    if (strncmp(text, "Black", 5) != 0 && strncmp(text, "White", 5) != 0)
        return false;
    for (Ending ending = 0; ending < ENDING_COUNT; ending++) {
        const char *words = ENDINGS[ending].comment;
        if (!words || strncmp(text + 5, words, strlen(words)) != 0)
            continue;
        text += 5 + strlen(words);
        if (*text == ':')
            tagged_game_set_details(game, text + 1);
        if (ending == ENDING_CRASHED && game->ending == ENDING_RESIGNED)
            game->ending = ending;
        return true;
    }
    return false;
}

// Commas part it, up to the game's ending.
static void parse_comment(char *text, TaggedGame *game) {
    while (*(text += strspn(text, SPACES ",")) && !parse_forfeit(text, game)) {
        size_t length = strcspn(text, ",");
        char *next = text + length + (text[length] != '\0');
        while (length > 0 && isspace((unsigned char)text[length - 1]))
            length--;
        text[length] = '\0';
        if (game->game.length > 0)
            move_comment_parse(text, game->game.length - 1, &game->notes);
        text = next;
    }
}

// Takes a comment from *text, or as much of it as the line has.
static void take_comment(Parser *parser, const char **text) {
    Buffer *comment = &parser->input->text;
    if (!parser->in_comment) {
        buffer_clear(comment);
        ++*text;
    }
    size_t length = strcspn(*text, "}");
    buffer_put(comment, *text, length);
    buffer_put_u8(comment, ' ');
    parser->in_comment = !(*text)[length];
    parser->comment_closes &= parser->in_comment;
    *text += length + !parser->in_comment;
    if (!parser->in_comment && parser->variations == 0 &&
        (parser->in_moves || parser->first_key[0]))
        parse_comment((char *)comment->data, parser->game);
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
        take_comment(parser, text);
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

// For the tags that depend on others, or on the comments.
static void finish_tags(const Parser *parser) {
    TaggedGame *game = parser->game;
    const char *day = game->tags[TAG_DATE];
    if (*parser->start.text && (!*day || (strlen(day) == 10 && strstr(parser->start.text, day))))
        tagged_game_set(game, TAG_DATE, parser->start.text);
    if (parser->is_adjudication && game->notes.adjudicated_from > 0) // the solver played it out
        game->ending = ENDING_PLAYED;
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
    finish_tags(parser);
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
    TaggedGame read;
    tagged_game_reset(&read, &game->game);
    read.ending = game->ending;
    read.numbers[NUMBER_KOMI] = game->numbers[NUMBER_KOMI];
    Error ignored;
    return score_record(score, &read) && result_settle(&read, &ignored) &&
           tagged_game_result(&read).value == tagged_game_result(game).value;
}

static void format_tags(const TaggedGame *game, Buffer *text) {
    TimeText day, start;
    bool has_time = date_to_pgn(game->tags[TAG_DATE], &day, &start);
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        if (game->tags[tag][0])
            format_tag(tag_key(tag, KEY_PGN),
                       tag == TAG_DATE && has_time ? day.text : game->tags[tag], text);
    if (has_time)
        format_tag(START_KEY, start.text, text);
}

static void format_termination(const TaggedGame *game, Buffer *text) {
    bool is_noted = !move_notes_are_empty(&game->notes) && position_is_over(&game->game.now);
    if (game->ending == ENDING_PLAYED && game->notes.adjudicated_from > 0)
        format_tag("Termination", "adjudication", text);
    else if (game->ending != ENDING_PLAYED || is_noted)
        format_tag("Termination", ENDINGS[game->ending].termination, text);
}

// That of the move at `ply`, which is -1 in a game without moves. The last one tells of a fault.
static void format_comment(const TaggedGame *game, int ply, Buffer *text) {
    size_t before = text->size;
    buffer_put(text, ply < 0 ? "\n{" : " {", 2);
    size_t start = text->size;
    if (ply >= 0)
        move_comment_format(&game->notes, ply, text);
    const char *words = ENDINGS[game->ending].comment;
    if (ply == game->game.length - 1 && words && tagged_game_has_fault(game)) {
        double margin = tagged_game_result(game).value;
        bool black_lost = margin == 0 ? game->game.now.mover == BLACK : margin < 0;
        buffer_printf(text, "%s%s%s%s%s", text->size > start ? ", " : "",
                      black_lost ? "Black" : "White", words, *game->details ? ": " : "",
                      game->details);
    }
    if (text->size > start)
        buffer_put_u8(text, '}');
    else
        text->data[text->size = before] = 0;
}

static void format_moves(const TaggedGame *game, Buffer *text) {
    bool has_comments = !move_notes_are_empty(&game->notes) || tagged_game_has_fault(game);
    if (has_comments && game->game.length == 0)
        format_comment(game, -1, text);
    for (int ply = 0; ply < game->game.length; ply++) {
        SquareText move = square_text(game->game.moves[ply], game->game.start.size);
        if (ply % 2 == 0)
            buffer_printf(text, "\n%d.", ply / 2 + 1);
        const char word[] = {' ', (char)toupper((unsigned char)move.text[0]), move.text[1]};
        buffer_put(text, word, sizeof word);
        if (has_comments)
            format_comment(game, ply, text);
    }
}

void pgn_format(const TaggedGame *game, Buffer *text) {
    int size = game->game.start.size;
    Score pair = result_as_pair(game);
    char score[40] = "*";
    if (pair.kind == SCORE_DISCS)
        snprintf(score, sizeof score, "%g-%g", pair.discs[BLACK], pair.discs[WHITE]);
    else if (pair.kind == SCORE_WINNER)
        snprintf(score, sizeof score, "%s", pair.margin > 0 ? "1-0" : "0-1");
    format_tags(game, text);
    format_tag("Result", score, text);
    if (!gives_result(game, pair))
        buffer_printf(text, "[" MARGIN_KEY " \"%g\"]\n", tagged_game_result(game).value);
    format_termination(game, text);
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
    format_moves(game, text);
    buffer_printf(text, "\n%s\n", score);
}
