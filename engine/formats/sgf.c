#include "engine/formats/sgf.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"

enum { KEY_BYTES = 8 };

typedef struct {
    TaggedGame *game;
    char key[KEY_BYTES];
    int depth;           // of open brackets
    bool main_line_over; // what follows are variations
    bool key_used;       // it has had a value, so another may follow
    bool started;        // the board is set up
    bool mover_known;
    Colour mover;
    char setup[8][8]; // by row and column: B, W, E for empty, or 0 for as usual
} Parser;

// "f5", or "fe" with a letter for the row. Counts from 0.
static bool scan_point(const char *text, int *column, int *row) {
    if (!text[0] || !text[1])
        return false;
    *column = tolower((unsigned char)text[0]) - 'a';
    *row = isdigit((unsigned char)text[1]) ? text[1] - '1' : tolower((unsigned char)text[1]) - 'a';
    return *column >= 0 && *column < 8 && *row >= 0 && *row < 8;
}

// A point, or a rectangle between two, such as "aa:bc".
static bool parse_setup(Parser *parser, const char *value, Error *error) {
    int left = 0, top = 0, right = 0, bottom = 0;
    size_t length = strlen(value);
    bool is_rectangle = length == 5 && value[2] == ':';
    if (parser->started)
        return error_set(error, ERROR_INPUT, "%s comes after a move; put it before the moves",
                         parser->key);
    if (length == 0)
        return true;
    if ((length != 2 && !is_rectangle) || !scan_point(value, &left, &top) ||
        !scan_point(value + length - 2, &right, &bottom))
        return error_set(error, ERROR_INPUT, "%s has \"%.*s\", which is not a square", parser->key,
                         text_quote_length(value), value);
    for (int row = MIN(top, bottom); row <= MAX(top, bottom); row++)
        for (int column = MIN(left, right); column <= MAX(left, right); column++)
            parser->setup[row][column] = parser->key[1];
    return true;
}

// Discs are added to the usual four, which files may leave out.
static bool set_up(Parser *parser, Colour first_mover, Error *error) {
    if (parser->started)
        return true;
    parser->started = true;
    Position start = position_start(parser->game->game.start.size);
    int border = size_border(start.size);
    bool custom = false;
    for (int point = 0; point < SQUARES; point++) {
        int row = point / 8, column = point % 8;
        char disc = parser->setup[row][column];
        if (!disc)
            continue;
        if (row >= start.size || column >= start.size)
            return error_set(error, ERROR_INPUT, "a disc is set up outside the %dx%d board",
                             start.size, start.size);
        uint64_t bit = square_bit(8 * (row + border) + column + border);
        start.board.own = (start.board.own & ~bit) | (disc == 'B' ? bit : 0);
        start.board.other = (start.board.other & ~bit) | (disc == 'W' ? bit : 0);
        custom = true;
    }
    start.mover = parser->mover_known ? parser->mover : custom ? first_mover : BLACK;
    if (start.mover == WHITE)
        start.board = board_pass(start.board);
    parser->game->game = game_from(start);
    return true;
}

static bool parse_move(Parser *parser, Colour colour, const char *value, Error *error) {
    if (!set_up(parser, colour, error))
        return false;
    Game *game = &parser->game->game;
    int size = game->now.size;
    int square = !*value || strcmp(value, "tt") == 0 ? PASS : square_parse(value, size);
    int column = 0, row = 0;
    if (square < 0 && strlen(value) == 2 && scan_point(value, &column, &row))
        square = square_parse((char[]){value[0], (char)('1' + row), 0}, size);
    return square < 0 ? square_refuse(game, value, error)
                      : move_play_for(game, colour, square, error);
}

static bool parse_rules(Parser *parser, const char *value, Error *error) {
    if (strcmp(parser->key, "GM") == 0)
        return strcmp(value, "2") == 0 || strcasecmp(value, "Othello") == 0 ||
               strcasecmp(value, "Reversi") == 0 ||
               error_set(error, ERROR_INPUT, "GM[%.*s] is not Othello, which is GM[2]; remove it",
                         text_quote_length(value), value);
    if (strcmp(parser->key, "SZ") == 0)
        return parser->started
                   ? error_set(error, ERROR_INPUT, "SZ comes after a move; put it before the moves")
                   : tagged_game_parse_size(parser->game, number_parse(value), error);
    parser->mover_known = true;
    parser->mover = strcasecmp(value, "W") == 0 ? WHITE : BLACK;
    return parser->mover == WHITE || strcasecmp(value, "B") == 0 ||
           error_set(error, ERROR_INPUT, "PL must be B or W");
}

static bool is_one_of(const char *key, const char *pairs) {
    return strlen(key) == 2 && strstr(pairs, key);
}

static bool parse_property(Parser *parser, const char *value, Error *error) {
    const char *key = parser->key;
    if (strcmp(key, "B") == 0 || strcmp(key, "W") == 0)
        return parse_move(parser, *key == 'B' ? BLACK : WHITE, value, error);
    if (is_one_of(key, "AB AW AE"))
        return parse_setup(parser, value, error);
    if (is_one_of(key, "GM SZ PL"))
        return parse_rules(parser, value, error);
    if (strcmp(key, "BO") == 0)
        return error_set(error, ERROR_INPUT, "BO belongs to GGF; keep each format in its own file");
    Score score;
    if (strcmp(key, "RE") == 0)
        return (score_parse(value, &score) && score_record(score, parser->game)) ||
               error_set(error, ERROR_INPUT, "RE is \"%.*s\"; write B+12, W+R, 0 or ?",
                         text_quote_length(value), value);
    if (strcmp(key, "TB") == 0 || strcmp(key, "TW") == 0) // territory here, and clocks in GGF
        return true;
    // The other tags have the keys of GGF.
    key = strcmp(key, "BR") == 0 ? "RB" : strcmp(key, "WR") == 0 ? "RW" : key;
    return tagged_game_parse_tag(parser->game, KEY_GGF, strcmp(key, "TM") == 0 ? "TI" : key, value,
                                 error);
}

// Reads from after a "[" to after its "]", over any number of lines, into input->word.
static bool read_value(InputFile *input, size_t *bytes, Error *error) {
    Buffer *value = &input->word;
    buffer_clear(value);
    while (input->rest && *input->rest != ']' && ++*bytes <= MAX_GAME_BYTES) {
        bool escaped = *input->rest == '\\';
        input->rest += escaped;
        if (*input->rest) {
            buffer_put_u8(value, (uint8_t)*input->rest++);
            continue;
        }
        if (!escaped)
            buffer_put_u8(value, ' ');
        if (!input_next_line(input, error))
            return false;
    }
    if (input->rest && *input->rest == ']')
        input->rest++;
    return true;
}

// Up to FF[3] a key may be spelled out, and only its capitals count: "AddBlack" is AB. A short one
// may be in any case. Returns the end of its letters.
static const char *scan_key(const char *text, char key[KEY_BYTES]) {
    size_t letters = 0, length = 0;
    while (isalpha((unsigned char)text[letters]))
        letters++;
    for (size_t i = 0; i < letters && length + 1 < KEY_BYTES; i++)
        if (letters <= 2 || isupper((unsigned char)text[i]))
            key[length++] = (char)toupper((unsigned char)text[i]);
    key[length] = '\0';
    return text + letters;
}

// Takes a bracket, a semicolon or a key.
static bool parse_mark(Parser *parser, const char **text, Error *error) {
    const char *at = *text;
    bool lacks_value = parser->key[0] && !parser->key_used;
    const char *end = scan_key(at, parser->key);
    *text = end > at ? end : at + 1;
    parser->key_used = false;
    parser->depth += (*at == '(') - (*at == ')');
    parser->main_line_over |= *at == ')';
    return (!lacks_value && (parser->key[0] || strchr("();", *at))) ||
           error_set(error, ERROR_INPUT, "\"%.*s\", after move %d, is not part of KEY[value]",
                     (*at & 0xc0) == 0x80 ? 0 : text_quote_length(at), at,
                     parser->game->game.length);
}

static bool parse_value(Parser *parser, const char *value, Error *error) {
    parser->key_used = true;
    if (!parser->key[0])
        return error_set(error, ERROR_INPUT, "a value after move %d has no key; write KEY[value]",
                         parser->game->game.length);
    return parser->main_line_over || parse_property(parser, value, error);
}

static bool starts_game(const char *text) {
    const char *node = *text == '(' ? skip_spaces(text + 1) : "";
    char key[KEY_BYTES];
    return *node == ';' && *scan_key(node + 1, key) == '[' && is_one_of(key, "GM FF");
}

static ReadStatus find_start(InputFile *input, Error *error) {
    while (input_advance(input, error)) {
        const char *text = input->rest;
        if (!text)
            return READ_END;
        if (*text == '(' && strchr(";", *skip_spaces(text + 1)))
            return READ_GAME;
        if (title_skip(input))
            continue;
        input->rest = strstr(text, "(;");
        error_set(error, ERROR_INPUT, "\"%.*s\" is outside any game; start a game with \"(;\"",
                  text_quote_length(text), text);
        return READ_BAD;
    }
    return READ_FAILED;
}

ReadStatus sgf_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = find_start(input, error);
    if (status != READ_GAME)
        return status;
    Parser parser = {.game = game, .depth = 1};
    size_t line = input->line;
    size_t bytes = 0;
    Error later; // only a game's first fault is told
    for (input->rest++; parser.depth > 0;) {
        if (!input_advance(input, error))
            return READ_FAILED;
        if (!input->rest || starts_game(input->rest))
            break;
        Error *fault = status == READ_GAME ? error : &later;
        bool is_value = *input->rest == '[';
        input->rest += is_value;
        if (is_value && !read_value(input, &bytes, error))
            return READ_FAILED;
        if (++bytes > MAX_GAME_BYTES)
            return input_refuse_length(input, MAX_GAME_BYTES, "shorten its comments", error);
        if (!(is_value ? parse_value(&parser, buffer_text(&input->word), fault)
                       : parse_mark(&parser, &input->rest, fault)) &&
            status == READ_GAME) {
            status = READ_BAD;
            line = input->line;
        }
    }
    input->line = line;
    if (status == READ_GAME && parser.depth > 0)
        error_set(error, ERROR_INPUT, "the game is cut off after move %d; end it with \")\"",
                  game->game.length);
    return status == READ_GAME && parser.depth == 0 && set_up(&parser, BLACK, error) ? READ_GAME
                                                                                     : READ_BAD;
}
