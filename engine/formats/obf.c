#include "engine/formats/obf.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"

// Besides spaces, what a spreadsheet puts around cells.
#define GAPS " \t\v\f,\""

static bool is_one_of(char letter, const char *set) {
    return letter && strchr(set, letter);
}

static bool parse_side(const char *word, size_t length, Colour *mover) {
    static const struct {
        const char *name;
        Colour colour;
    } SIDES[] = {{"x", BLACK}, {"*", BLACK}, {"b", BLACK},    {"black", BLACK},
                 {"o", WHITE}, {"w", WHITE}, {"white", WHITE}};
    for (size_t i = 0; i < COUNT_OF(SIDES); i++) {
        if (strlen(SIDES[i].name) == length && strncasecmp(word, SIDES[i].name, length) == 0) {
            *mover = SIDES[i].colour;
            return true;
        }
    }
    return false;
}

// Fills in the board and the size, given the mover.
static bool parse_squares(const char *text, const char *end, Position *position, Error *error) {
    char squares[SQUARES];
    int count = 0;
    for (; text < end; text++) {
        if (is_one_of(*text, GAPS))
            continue;
        if (!is_one_of(*text, "Xx*Oo-."))
            return error_set(error, ERROR_INPUT,
                             "square %d, at \"%.*s\", is not X, O or -; write X for Black, the "
                             "letter O for White and - for empty",
                             count + 1, text_quote_length(text), text);
        if (count < SQUARES)
            squares[count] = *text;
        count++;
    }
    position->size = count == 64 ? 8 : count == 36 ? 6 : 4;
    if (count != position->size * position->size)
        return error_set(error, ERROR_INPUT,
                         "the board has %d squares; write 64 (or 36 for 6x6, 16 for 4x4)", count);
    Board board = {0, 0}; // seen by Black
    for (int i = 0; i < count; i++) {
        uint64_t bit = square_bit(bits_nth(size_area(position->size), i));
        board.own |= is_one_of(squares[i], "Xx*") ? bit : 0;
        board.other |= is_one_of(squares[i], "Oo") ? bit : 0;
    }
    position->board = position->mover == BLACK ? board : board_pass(board);
    return true;
}

// The last word is the side to move, and all before it is the board.
static bool parse_position(const char *text, const char *end, Position *position, Error *error) {
    while (end > text && is_one_of(end[-1], GAPS))
        end--;
    const char *side = end;
    while (side > text && !is_one_of(side[-1], GAPS))
        side--;
    if (!parse_side(side, (size_t)(end - side), &position->mover))
        return error_set(error, ERROR_INPUT,
                         "no side to move; write the squares, a space, X or O, and a semicolon");
    return parse_squares(text, side, position, error);
}

static bool check_item(const ObfRecord *record, int move, long score, Error *error) {
    int size = record->position.size;
    SquareText name = square_text(move, size);
    uint64_t legal = position_moves(&record->position);
    if (move == PASS ? legal != 0 : !(legal & square_bit(move)))
        return error_set(error, ERROR_INPUT,
                         "the scored move %s is illegal; check the squares and the side to move",
                         name.text);
    if (score < -size * size || score > size * size)
        return error_set(error, ERROR_INPUT, "the score of %s must be from -%d to +%d", name.text,
                         size * size, size * size);
    for (int i = 0; i < record->count; i++)
        if (record->moves[i].move == move)
            return error_set(error, ERROR_INPUT, "%s is scored twice; keep one score", name.text);
    return true;
}

// Adds one "move:score" and moves *text past it.
static bool parse_item(const char **text, ObfRecord *record, Error *error) {
    char word[8] = {0};
    size_t length = strcspn(*text, GAPS ":;");
    memcpy(word, *text, MIN(length, sizeof word - 1));
    int move = square_parse(word, record->position.size);
    const char *colon = *text + length + strspn(*text + length, " \t");
    char *end = NULL;
    long score = *colon == ':' ? strtol(colon + 1, &end, 10) : 0;
    if (move < 0 || !end || end == colon + 1 || (*end && !is_one_of(*end, GAPS ";")))
        return error_set(error, ERROR_INPUT,
                         "\"%.*s\" is not a move and its score; write them like a2:+38, and start "
                         "a comment with %%",
                         text_quote_length(*text), *text);
    *text = end;
    if (move == PASS && score == EDAX_NO_SCORE) // marks the end of the list
        return true;
    if (!check_item(record, move, score, error))
        return false;
    record->moves[record->count++] = (ScoredMove){move, (int)score};
    return true;
}

static bool parse_plain(const char *text, ObfRecord *record, Error *error) {
    *record = (ObfRecord){0};
    const char *rest = text + strcspn(text, ";");
    if (!parse_position(text, rest, &record->position, error))
        return false;
    for (rest += strspn(rest, GAPS ";"); *rest; rest += strspn(rest, GAPS ";"))
        if (!parse_item(&rest, record, error))
            return false;
    return true;
}

bool obf_parse(const char *text, ObfRecord *record, Error *error) {
    Buffer plain = {0};
    notation_put_plain(&plain, text, SIZE_MAX);
    bool ok = parse_plain(buffer_text(&plain), record, error);
    buffer_free(&plain);
    return ok;
}

// Whether some 16 characters in a row, gaps aside, are nearly all squares, in this notation or a
// common other one, and show discs. A ruler of dashes or stars does not.
bool obf_resembles(const char *line) {
    uint16_t squares = 0; // a bit for each of the latest characters
    uint16_t discs = 0;
    for (; *line; line++) {
        if (is_one_of(*line, GAPS "/|"))
            continue;
        squares = (uint16_t)(squares << 1 | is_one_of(*line, "XxOoBbWw*0-._"));
        discs = (uint16_t)(discs << 1 | is_one_of(*line, "XxOoBbWw"));
        if (bits_count(squares) >= 13 && bits_count(discs) >= 2)
            return true;
    }
    return false;
}
