// Files with a record a line: transcripts, with what people write beside them, and OBF positions.
#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/input_file.h"
#include "engine/formats/result.h"

#define CELL_SEPARATORS "\t,;:|"

// A line in plain characters and without its comment: a head, the moves, and a tail.
typedef struct {
    char *text;
    const char *first;       // move; NULL if there is none
    const char *begin, *end; // of the moves, with their numbers
    long number;             // before the first move, or 0
    bool spaced;             // the last move is a word of its own
} Line;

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

static void find_moves(Line *line) {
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
static void find_begin(Line *line) {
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

static bool is_move_number(const char *text) {
    text += strspn(text, SPACES ",");
    size_t digits = strspn(text, DIGITS);
    return digits > 0 && text[digits] == '.' && !text[digits + strspn(text + digits, SPACES ".")];
}

// Takes in a tail that is no name or score, so that it gets the error of a move.
static void find_end(Line *line) {
    const char *tail = line->end + strspn(line->end, SPACES CELL_SEPARATORS "\"()");
    const char *end = tail + strlen(tail);
    bool names_winner = *tail && strchr("BWbw", *tail) && tail[1] == '+';
    if (is_move_number(tail) || (has_any(tail, end, is_letter) && !names_winner &&
                                 !text_has_word(tail, (size_t)(end - tail))))
        line->end = end;
}

static Line split_line(const char *text, Buffer *plain) {
    buffer_clear(plain);
    notation_put_plain(plain, text, SIZE_MAX);
    Line line = {.text = (char *)plain->data};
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

static bool has_tail(const Line *line) {
    return has_any(line->end, line->end + strlen(line->end), is_written);
}

static bool take_score(Score score, TaggedGame *game, Error *error) {
    if (score.kind == SCORE_MARGIN)
        return score_confirm(score.margin, game, error);
    score_record(score, game);
    return true;
}

// A score stands alone, or among names if a sign or a dash marks it as one.
static bool parse_tail(const Line *line, TaggedGame *game, Error *error) {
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

static bool parse_position(const char *text, TaggedGame *game, Error *error) {
    if (!obf_parse(text, &game->obf, error))
        return false;
    game->is_position = true;
    game->game = game_from(game->obf.position);
    return true;
}

// A board may stand before the moves. With "move:score" items or nothing after it, it is OBF.
static bool parse_head(const Line *line, TaggedGame *game, Buffer *head, Error *error) {
    buffer_clear(head);
    buffer_put(head, line->text, (size_t)((line->first ? line->begin : line->end) - line->text));
    if (!obf_resembles(line->begin == line->text ? line->text : buffer_text(head)))
        return true;
    if (!line->first || line->begin == line->text || *skip_spaces(line->first + 2) == ':')
        return parse_position(line->text, game, error);
    return tagged_game_parse_start(game, buffer_text(head), error);
}

static bool play_from_start(const char *moves, Game *game, Error *error) {
    *game = game_from(game->start);
    return transcript_play(moves, game, error) &&
           (game->length > 0 || error_set(error, ERROR_INPUT, "the line has no moves; remove it"));
}

// The lines of one game so far.
typedef struct {
    Buffer *moves;
    Game *game;
    bool legal;
    int lines;
    size_t unclear; // a line that may as well start a game, or 0
} Joined;

static int count_numbers(const char *moves) {
    int count = 0;
    for (const char *at = moves; *at; at++)
        count += isdigit((unsigned char)*at) && (at == moves || !isalnum((unsigned char)at[-1]));
    return count;
}

static void put_moves(Buffer *moves, const Line *line) {
    buffer_put_u8(moves, ' ');
    buffer_put(moves, line->begin, (size_t)(line->end - line->begin));
}

// What the lines that are numbered above 1 make, from one of them on.
typedef struct {
    int lines;
    int games;     // lines that are legal from the start
    bool one_game; // together they are legal after the moves above
    bool end_it;   // and finish that game
} NumberedLines;

static NumberedLines try_numbered_lines(InputFile *input, const Joined *joined, Line line) {
    NumberedLines found = {0};
    Buffer plain = {0};
    Buffer text = {0};
    Error ignored;
    Game game = *joined->game;
    size_t offset = 0;
    buffer_put(&text, joined->moves->data, joined->moves->size);
    while (line.number > 1 && found.lines < SQUARES) {
        size_t above = text.size;
        put_moves(&text, &line);
        found.lines++;
        found.games += play_from_start(buffer_text(&text) + above, &game, &ignored);
        const char *next = input_peek(input, &offset);
        while (next && text_is_idle(next))
            next = input_peek(input, &offset);
        line = split_line(next ? next : "", &plain);
    }
    found.one_game = play_from_start(buffer_text(&text), &game, &ignored);
    found.end_it = position_is_over(&game.now);
    buffer_free(&plain);
    buffer_free(&text);
    return found;
}

// Whether the number of a line counts moves, and not the games of a list. "2." after two moves may
// do either, so the lines below decide; where they hold a mistake, most of them do.
static bool counts_moves(InputFile *input, Joined *joined, const Line *line) {
    int played = joined->game->length;
    bool is_next =
        line->number == played + 1 || (played % 2 == 0 && line->number == played / 2 + 1);
    if (!joined->legal || !is_next || strtol(buffer_text(joined->moves), NULL, 10) > 1)
        return false;
    NumberedLines below = try_numbered_lines(input, joined, *line);
    if (!below.one_game)
        return below.games < below.lines / 2;
    if (below.games < below.lines || below.end_it)
        return true;
    joined->unclear = line->spaced ? input->lines : 0; // "2. e6f4" is no pair of moves
    return line->spaced;
}

// Whether a line goes on with the game above it. Move numbers decide where the game has them.
// Otherwise its moves must be legal there, and if they would also start a game, more must speak
// for it.
static bool goes_on(InputFile *input, Joined *joined, const Line *line, bool after_gap) {
    const char *moves = buffer_text(joined->moves);
    if (!line->first || line->number == 1 || has_any(line->text, line->begin, is_written))
        return false;
    bool numbered = count_numbers(moves) >= 2;
    const char *last_word = strrchr(moves, ' ');
    if ((numbered && line->number > 1) || is_move_number(last_word))
        return true;
    if (line->number > 1 && game_has_standard_start(joined->game))
        return counts_moves(input, joined, line);
    const Position *now = &joined->game->now;
    int first = square_parse((char[]){line->first[0], line->first[1], 0}, now->size);
    if (!joined->legal || (after_gap && line->number == 0) || first < 0 ||
        (first != PASS && !(position_moves(now) & square_bit(first))))
        return false;
    Error ignored;
    Game longer = *joined->game;
    Game alone = game_start(now->size);
    Buffer text = {0};
    buffer_put(&text, moves, joined->moves->size);
    put_moves(&text, line);
    bool fits = play_from_start(buffer_text(&text), &longer, &ignored);
    bool starts =
        fits && transcript_play(buffer_text(&text) + joined->moves->size, &alone, &ignored);
    buffer_free(&text);
    return fits && (!starts || numbered || joined->lines > 1 || position_is_over(&longer.now));
}

static bool has_name_first(const char *text, Buffer *plain) {
    Line line = split_line(text, plain);
    return line.first && has_any(line.text, line.begin, is_letter);
}

// A name and one move read like a title, unless the lines below have that form too.
static bool starts_named_list(InputFile *input) {
    if (input->games > 0 || !has_name_first(input->rest, &input->word))
        return false;
    Line line = split_line(input->rest, &input->word);
    size_t offset = 0;
    const char *next = has_tail(&line) ? NULL : input_peek(input, &offset);
    return next && has_name_first(next, &input->word);
}

static ReadStatus next_record(InputFile *input, Error *error) {
    do {
        if (!input_advance(input, error))
            return READ_FAILED;
        if (!input->rest)
            return READ_END;
    } while (!starts_named_list(input) && input_skip_title(input));
    return READ_GAME;
}

// Plays `line` and those that go on from it. A fault is put at the first line that shows it.
static ReadStatus read_moves(InputFile *input, Line line, TaggedGame *game, Error *error) {
    Joined joined = {.moves = &input->text, .game = &game->game};
    size_t start = input->line;
    size_t fault = 0;
    buffer_clear(joined.moves);
    for (bool more = true; more;) {
        size_t latest = input->lines;
        put_moves(joined.moves, &line);
        if (++joined.lines > 1 && joined.moves->size > MAX_GAME_BYTES)
            return input_refuse_length(input, MAX_GAME_BYTES, "check its move numbers", error);
        bool ended = has_tail(&line);
        joined.legal = play_from_start(buffer_text(joined.moves), &game->game, error) &&
                       (!ended || parse_tail(&line, game, error));
        fault = joined.legal ? 0 : fault ? fault : latest;
        input->rest = NULL;
        if (ended || joined.lines > 2 * SQUARES)
            break;
        if (!input_advance(input, error))
            return READ_FAILED;
        if (!input->rest)
            break;
        line = split_line(input->rest, &input->word);
        Score score;
        if (!line.first && score_parse_pair(line.text, &score) && score_record(score, game))
            input->rest = NULL;
        more = goes_on(input, &joined, &line, input->lines > latest + 1);
    }
    if (joined.unclear) {
        input->line = joined.unclear;
        error_set(error, ERROR_INPUT,
                  "the line may go on with the game above or start another; write one game on one "
                  "line, or start each game with \"1.\"");
        return READ_BAD;
    }
    input->line = fault ? fault : start;
    return joined.legal ? READ_GAME : READ_BAD;
}

ReadStatus txt_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = next_record(input, error);
    if (status != READ_GAME)
        return status;
    Line line = split_line(input->rest, &input->word);
    bool hidden = !line.first && txt_comment_is_game(input->rest, input->size);
    input->rest = NULL;
    if (!parse_head(&line, game, &input->text, error))
        return READ_BAD;
    if (hidden && !game->is_position) {
        error_set(error, ERROR_INPUT,
                  "the line's moves are in a comment; remove the #, %% or // before them, or start "
                  "the line with #");
        return READ_BAD;
    }
    return game->is_position ? READ_GAME : read_moves(input, line, game, error);
}

ReadStatus obf_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = next_record(input, error);
    if (status != READ_GAME)
        return status;
    buffer_clear(&input->word);
    buffer_put(&input->word, input->rest, strcspn(input->rest, "#%"));
    input->rest = NULL;
    return parse_position(buffer_text(&input->word), game, error) ? READ_GAME : READ_BAD;
}

bool txt_is_position(const char *line) {
    Buffer text = {0};
    buffer_put(&text, line, strcspn(line, "#%"));
    Error ignored;
    ObfRecord record;
    bool ok = obf_parse(buffer_text(&text), &record, &ignored);
    buffer_free(&text);
    return ok;
}

bool txt_is_game(const char *text, int size) {
    Buffer plain = {0};
    Buffer moves = {0};
    Line line = split_line(text, &plain);
    Error ignored;
    TaggedGame game = {.game = game_start(size)};
    bool ok = parse_head(&line, &game, &moves, &ignored) && !game.is_position;
    buffer_clear(&moves);
    put_moves(&moves, &line);
    // One square among words may be a title.
    ok = ok && play_from_start(buffer_text(&moves), &game.game, &ignored) &&
         (game.game.length > 1 || game.stated_size || !text_has_word(text, strlen(text)));
    buffer_free(&plain);
    buffer_free(&moves);
    return ok;
}

bool txt_comment_is_game(const char *text, int size) {
    Buffer plain = {0};
    notation_put_plain(&plain, text, SIZE_MAX);
    const char *comment = buffer_text(&plain) + text_comment_start(buffer_text(&plain));
    bool ok = txt_is_game(comment + strspn(comment, SPACES "#%/"), size);
    buffer_free(&plain);
    return ok;
}
