#include "engine/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text_file.h"

SquareText square_text(int square, int size) {
    if (square == PASS)
        return (SquareText){"pass"};
    int border = size_border(size);
    return (SquareText){{(char)('a' + square % 8 - border), (char)('1' + square / 8 - border)}};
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
    int square = -1;
    size_t length = scan_move(text, size, &square);
    return text[length] ? -1 : square;
}

void transcript_format(const Game *game, Buffer *text) {
    for (int ply = 0; ply < game->length; ply++)
        buffer_put(text, square_text(game->moves[ply], game->start.size).text, 2);
}

static const char *skip_separators(const char *text) {
    while (*text && (isspace((unsigned char)*text) || strchr(",;:.()\"", *text) ||
                     (text[0] == '-' && text[1] != '-')))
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

bool transcript_parse(const char *text, int size, Game *game, Error *error) {
    *game = game_start(size);
    return transcript_play(text, game, error);
}

bool transcript_play(const char *text, Game *game, Error *error) {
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
        if (square == PASS ? !may_pass : !game_play(game, square))
            return move_refuse(game, square, error);
        may_pass = (square != PASS && game->now.mover == mover) || position_is_over(&game->now);
        text += length;
    }
    return true;
}
