#include "engine/formats/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/utf8.h"

SquareText square_text(int square, int size) {
    if (square == PASS)
        return (SquareText){"pass"};
    int border = size_border(size);
    return (SquareText){{(char)('a' + square % 8 - border), (char)('1' + square / 8 - border)}};
}

static char ascii_of(unsigned code) {
    static const struct {
        unsigned first, last;
        char ascii;
    } RANGES[] = {{0xa0, 0xa0, ' '},     {0x2000, 0x200b, ' '}, {0x2010, 0x2015, '-'},
                  {0x202f, 0x202f, ' '}, {0x205f, 0x2060, ' '}, {0x2212, 0x2212, '-'},
                  {0x3000, 0x3000, ' '}, {0x3001, 0x3001, ','}, {0xfeff, 0xfeff, ' '}};
    if (code >= 0xff01 && code <= 0xff5e)
        return (char)(code - 0xff01 + '!');
    for (size_t i = 0; i < COUNT_OF(RANGES); i++)
        if (code >= RANGES[i].first && code <= RANGES[i].last)
            return RANGES[i].ascii;
    return 0;
}

char notation_character(const char *text, size_t *length) {
    const uint8_t *bytes = (const uint8_t *)text;
    *length = bytes[0] < 0x80 ? 1 : text_character_length(text);
    char ascii = 0;
    if (*length == 2)
        ascii = ascii_of((bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU));
    if (*length == 3)
        ascii = ascii_of((bytes[0] & 0xfU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU));
    if (ascii)
        return ascii;
    *length = 1;
    return *text;
}

void notation_put_plain(Buffer *plain, const char *text, size_t size) {
    size = strnlen(text, size);
    uint8_t *out = buffer_extend(plain, size);
    for (size_t at = 0, length = 0; at < size; at += length)
        *out++ = (uint8_t)notation_character(text + at, &length);
    *out = 0;
    plain->size = (size_t)(out - plain->data);
}

const char *skip_spaces(const char *text) {
    size_t length = 0;
    while (isspace((unsigned char)notation_character(text, &length)))
        text += length;
    return text;
}

// The length of the move that `text` starts with, or 0 if there is none.
static size_t scan_move(const char *text, int size, int *square) {
    static const char *const PASSES[] = {"pass", "pa", "ps", "--"};
    for (size_t i = 0; i < COUNT_OF(PASSES); i++) {
        if (strncasecmp(text, PASSES[i], strlen(PASSES[i])) == 0) {
            *square = PASS;
            return strlen(PASSES[i]);
        }
    }
    int column = tolower((unsigned char)text[0]) - 'a';
    if (column < 0 || column >= size || text[1] < '1' || text[1] >= '1' + size)
        return 0;
    *square = 8 * (text[1] - '1' + size_border(size)) + column + size_border(size);
    return 2;
}

int square_parse(const char *text, int size) {
    char word[sizeof "pass" + 1] = {0};
    for (size_t i = 0, length = 0; *text && i + 1 < sizeof word; text += length)
        word[i++] = notation_character(text, &length);
    int square = -1;
    size_t length = scan_move(word, size, &square);
    return word[length] ? -1 : square;
}

void transcript_format(const Game *game, Buffer *text) {
    for (int ply = 0; ply < game->length; ply++)
        buffer_put(text, square_text(game->moves[ply], game->start.size).text, 2);
}

static const char *skip_separators(const char *text) {
    while (*text && strchr(MOVE_SEPARATORS, *text) && strncmp(text, "--", 2) != 0)
        text++;
    return text;
}

// Skips a move number. After the first move it must fit the count of moves or of pairs, or follow
// the *latest one, so that a square that lost its letter is not taken for one.
static const char *skip_number(const char *text, int moves, long *latest) {
    if (!isdigit((unsigned char)*text))
        return text;
    char *end;
    long number = strtol(text, &end, 10);
    bool fits =
        moves == 0 || number == moves + 1 || number == moves / 2 + 1 || number - 1 == *latest;
    const char *next = skip_separators(end);
    if (!fits || next == end || !*next)
        return text;
    *latest = number;
    return next;
}

bool square_refuse(const Game *game, const char *text, Error *error) {
    int size = game->now.size;
    return error_set(error, ERROR_INPUT,
                     "move %d, at \"%.*s\", is not a square; write squares from a1 to %c%d",
                     game->length + 1, text_quote_length(text), text, 'a' + size - 1, size);
}

bool move_refuse(const Game *game, int square, Error *error) {
    int size = game->now.size;
    SquareText move = square_text(square, size);
    if (position_is_over(&game->now))
        return error_set(error, ERROR_INPUT, "move %d, %s, comes after the end of the game",
                         game->length + 1, move.text);
    Buffer legal = {0};
    for (uint64_t moves = position_moves(&game->now); moves; moves &= moves - 1)
        buffer_printf(&legal, " %s", square_text(bits_first(moves), size).text);
    error_set(error, ERROR_INPUT, "move %d, %s, is illegal on the %dx%d board; %s can play%s",
              game->length + 1, move.text, size, size, game->now.mover == BLACK ? "Black" : "White",
              buffer_text(&legal));
    buffer_free(&legal);
    return false;
}

bool move_play_for(Game *game, Colour colour, int square, Error *error) {
    if (position_is_over(&game->now))
        return square == PASS || move_refuse(game, square, error);
    if (colour == game->now.mover)
        return (square != PASS && game_play(game, square)) || move_refuse(game, square, error);
    // Forced passes are made already, so the one who passes is never the mover.
    if (square == PASS)
        return true;
    return error_set(error, ERROR_INPUT, "move %d, %s, is given to %s, but it is not that turn",
                     game->length + 1, square_text(square, game->now.size).text,
                     colour == BLACK ? "Black" : "White");
}

bool transcript_parse(const char *text, int size, Game *game, Error *error) {
    *game = game_start(size);
    return transcript_play(text, game, error);
}

static bool play_plain(const char *text, Game *game, Error *error) {
    bool has_signs = *skip_spaces(text) == '+';
    int size = game->now.size;
    long number = -2;
    bool may_pass = !board_moves(board_pass(game->now.board), size);
    for (text = skip_separators(text); *text; text = skip_separators(text)) {
        text = skip_number(text, game->length, &number);
        int square = PASS;
        size_t length = scan_move(text, size, &square);
        if (length == 0)
            return square_refuse(game, text, error);
        Colour mover = game->now.mover;
        if (has_signs && (text[-1] == '+' || text[-1] == '-')) {
            if (!move_play_for(game, text[-1] == '+' ? BLACK : WHITE, square, error))
                return false;
        } else if (square == PASS ? !may_pass : !game_play(game, square)) {
            return move_refuse(game, square, error);
        }
        may_pass = (square != PASS && game->now.mover == mover) || position_is_over(&game->now);
        text += length;
    }
    return true;
}

bool transcript_play(const char *text, Game *game, Error *error) {
    Buffer plain = {0};
    notation_put_plain(&plain, text, SIZE_MAX);
    bool ok = play_plain(buffer_text(&plain), game, error);
    buffer_free(&plain);
    return ok;
}
