#include "engine/formats/move_line.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"

#define CELL_SEPARATORS "\t,;:|"

bool text_has_word(const char *text, size_t length) {
    int letters = 0;
    for (size_t i = 0; i < length && letters < 3; i++)
        letters = isalpha((unsigned char)text[i]) || text[i] & 0x80 ? letters + 1 : 0;
    return letters == 3;
}

static bool starts_with_move(const char *text) {
    return isalpha((unsigned char)text[0]) && isdigit((unsigned char)text[1]);
}

static bool belongs_to_number(const char *line, const char *mark) {
    if (*mark == '%')
        return mark > line && isdigit((unsigned char)mark[-1]);
    const char *number = skip_spaces(mark + 1);
    return isdigit((unsigned char)*number) &&
           (number == mark + 1 || starts_with_move(number + strspn(number, DIGITS SPACES ".,:;)")));
}

size_t text_comment_start(const char *line) {
    bool after_square = false;
    const char *at = line;
    for (; *at && strncmp(at, " //", 3) != 0; at++) {
        if ((*at == '#' || *at == '%') && (after_square || !belongs_to_number(line, at)))
            break;
        after_square |= starts_with_move(at);
    }
    return (size_t)(at - line);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length;
}

static bool has_any(const char *text, const char *end, int (*test)(int)) {
    while (text < end && !test((unsigned char)*text))
        text++;
    return text < end;
}

static int is_letter(int byte) {
    return isalpha(byte) || byte >= 0x80;
}

static int is_written(int byte) {
    return is_letter(byte) || isdigit(byte);
}

static bool starts_with_square(const char *text) {
    return *text && strchr("abcdefghABCDEFGH", *text) && isdigit((unsigned char)text[1]);
}

// Generous, so that a mistyped move is an error and not part of a name.
static bool resembles_moves(const char *word, size_t length, bool after_moves) {
    size_t pass = strncasecmp(word, "pass", 4) == 0                                    ? 4
                  : strncasecmp(word, "pa", 2) == 0 || strncasecmp(word, "ps", 2) == 0 ? 2
                                                                                       : 0;
    int squares = 0;
    for (size_t i = 0; i < length; i++)
        squares += starts_with_square(word + i);
    if (squares >= 2 || starts_with_square(word + pass))
        return true;
    return after_moves && (pass == length || (length == 2 && isalpha((unsigned char)word[0]) &&
                                              isdigit((unsigned char)word[1])));
}

static void find_moves(MoveLine *line) {
    for (const char *at = line->text; *at;) {
        size_t length = word_length(at);
        if (length > 0 && resembles_moves(at, length, line->first)) {
            line->first = line->first ? line->first : at;
            line->end = at + length;
            line->spaced = length == 2;
        }
        at += MAX(length, 1);
    }
}

// Takes in the sign or the number before the first move, and a head that is no name.
static void find_begin(MoveLine *line) {
    const char *text = line->text;
    const char *end = line->first;
    while (end > text && strchr(MOVE_SEPARATORS, end[-1]))
        end--;
    const char *digits = end;
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    line->begin = line->first;
    if (line->first > text && line->first[-1] == '+') {
        line->begin--;
    } else if (digits < end && (digits == text || !is_letter((unsigned char)digits[-1]))) {
        line->begin = digits;
        line->number = strtol(digits, NULL, 10);
    }
    size_t head = (size_t)(line->first - text);
    if (has_any(text, line->first, is_letter) && !text_has_word(text, head) &&
        strcspn(text, CELL_SEPARATORS) >= head)
        line->begin = text;
}

bool text_is_move_number(const char *text) {
    text += strspn(text, SPACES ",");
    size_t digits = strspn(text, DIGITS);
    return digits > 0 && text[digits] == '.' && !text[digits + strspn(text + digits, SPACES ".")];
}

// Takes in a tail that is no name or score, so that it gets the error of a move.
static void find_end(MoveLine *line) {
    const char *tail = line->end + strspn(line->end, SPACES CELL_SEPARATORS "\"()");
    const char *end = tail + strlen(tail);
    bool names_winner = *tail && strchr("BWbw", *tail) && tail[1] == '+';
    if (text_is_move_number(tail) || (has_any(tail, end, is_letter) && !names_winner &&
                                      !text_has_word(tail, (size_t)(end - tail))))
        line->end = end;
}

MoveLine move_line_split(const char *text, Buffer *plain) {
    buffer_clear(plain);
    notation_put_plain(plain, text, SIZE_MAX);
    MoveLine line = {.text = (char *)plain->data};
    line.text[text_comment_start(line.text)] = '\0';
    find_moves(&line);
    if (line.first) {
        find_begin(&line);
        find_end(&line);
    } else {
        line.begin = line.text;
        line.end = line.text + strlen(line.text);
    }
    return line;
}

bool move_line_has_head(const MoveLine *line) {
    return has_any(line->text, line->begin, is_written);
}

bool move_line_has_name(const MoveLine *line) {
    return line->first && has_any(line->text, line->begin, is_letter);
}

bool move_line_has_tail(const MoveLine *line) {
    return has_any(line->end, line->end + strlen(line->end), is_written);
}

static bool take_score(Score score, TaggedGame *game, Error *error) {
    if (score.kind == SCORE_MARGIN)
        return score_confirm(score.margin, game, error);
    score_record(score, game);
    return true;
}

// A score stands alone, or among names if a sign or a dash marks it as one.
bool move_line_parse_tail(const MoveLine *line, TaggedGame *game, Error *error) {
    static const char GAPS[] = SPACES ",;:|\"()";
    char *tail = line->text + (line->end - line->text);
    tail += strspn(tail, GAPS);
    for (size_t length = strlen(tail); length > 0 && strchr(GAPS, tail[length - 1]);)
        tail[--length] = '\0';
    Score score;
    if (!position_is_over(&game->game.now)) {
        if (line->spaced && *tail >= '1' && *tail <= '8' && strchr(GAPS, tail[1]) &&
            !score_parse_pair(tail, &score))
            return square_refuse(&game->game, tail, error); // it may have lost its letter
        return !score_parse_pair(tail, &score) || take_score(score, game, error);
    }
    if (!strchr(tail, ',') && score_parse(tail, &score))
        return take_score(score, game, error);
    char *rest = NULL;
    for (char *word = strtok_r(tail, GAPS, &rest); word; word = strtok_r(NULL, GAPS, &rest))
        if (strpbrk(word, "+-") && score_parse(word, &score))
            return take_score(score, game, error);
    return true;
}

bool text_parse_position(const char *text, TaggedGame *game, Error *error) {
    if (!obf_parse(text, &game->obf, error))
        return false;
    game->is_position = true;
    game->game = game_from(game->obf.position);
    return true;
}

// A board may stand before the moves. With "move:score" items or nothing after it, it is OBF.
bool move_line_parse_head(const MoveLine *line, TaggedGame *game, Buffer *head, Error *error) {
    buffer_clear(head);
    buffer_put(head, line->text, (size_t)((line->first ? line->begin : line->end) - line->text));
    if (!obf_resembles(line->begin == line->text ? line->text : buffer_text(head)))
        return true;
    if (!line->first || line->begin == line->text || *skip_spaces(line->first + 2) == ':')
        return text_parse_position(line->text, game, error);
    return tagged_game_parse_start(game, buffer_text(head), error);
}

bool moves_replay(const char *moves, Game *game, Error *error) {
    *game = game_from(game->start);
    return transcript_play(moves, game, error) &&
           (game->length > 0 || error_set(error, ERROR_INPUT, "the line has no moves; remove it"));
}

void move_line_put(Buffer *moves, const MoveLine *line) {
    buffer_put_u8(moves, ' ');
    buffer_put(moves, line->begin, (size_t)(line->end - line->begin));
}

bool text_is_game(const char *text, int size) {
    Buffer plain = {0};
    Buffer moves = {0};
    MoveLine line = move_line_split(text, &plain);
    Error ignored;
    TaggedGame game = {.game = game_start(size)};
    bool ok = move_line_parse_head(&line, &game, &moves, &ignored) && !game.is_position;
    buffer_clear(&moves);
    move_line_put(&moves, &line);
    // One square among words may be a title.
    ok = ok && moves_replay(buffer_text(&moves), &game.game, &ignored) &&
         (game.game.length > 1 || game.stated_size || !text_has_word(text, strlen(text)));
    buffer_free(&plain);
    buffer_free(&moves);
    return ok;
}

bool text_comment_is_game(const char *text, int size) {
    Buffer plain = {0};
    notation_put_plain(&plain, text, SIZE_MAX);
    const char *comment = buffer_text(&plain) + text_comment_start(buffer_text(&plain));
    bool ok = text_is_game(comment + strspn(comment, SPACES "#%/"), size);
    buffer_free(&plain);
    return ok;
}
