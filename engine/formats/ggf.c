#include "engine/formats/ggf.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"
#include "engine/time_text.h"

static const char ENDING_LETTERS[] = " rtsrrr"; // by Ending: a program's fault counts as resigning

// Keys of our own.
#define BOOK_KEY "XO"
#define ADJUDICATED_KEY "XA"
#define FAULT_KEY "XF" // follows RE, and tells which kind of resignation it was
#define DETAILS_KEY "XR"
static const char *const EXACT_CLOCK_KEYS[] = {"XT", "XU", "XV"}; // follow TI, TB and TW

static size_t key_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length;
}

static bool is_escape(const char *text) {
    return text[0] == '\\' && (text[1] == ']' || text[1] == '\\');
}

// The "]" that closes the value after a "[", or NULL. Servers do not escape names, so brackets
// may come in pairs inside one.
static const char *value_end(const char *text) {
    int depth = 0;
    for (; *text; text++) {
        if (is_escape(text)) {
            text++;
        } else if (*text == '[') {
            depth++;
        } else if (*text == ']') {
            const char *next = skip_spaces(text + 1);
            if (depth-- == 0 || *next == ';' || next[key_length(next)] == '[')
                return text;
        }
    }
    return NULL;
}

// Just past the ";)" of the game whose "(;" is at `text`, or at the "(;" of a game that interrupts
// it. NULL if the text ends first.
static const char *find_end(const char *text) {
    for (text += 2; *text; text++) {
        if (text[0] == '(' && text[1] == ';')
            return text;
        if (text[0] == ';' && *skip_spaces(text + 1) == ')')
            return skip_spaces(text + 1) + 1;
        if (*text == '[')
            text = value_end(text + 1);
        if (!text)
            break;
    }
    return NULL;
}

static bool refuse_size(long size, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "the board has size %ld, and only 4, 6 and 8 are played; remove the game",
                     size);
}

static bool parse_board(const char *text, Game *game, Error *error) {
    char *squares;
    long size = strtol(text, &squares, 10);
    if (size < 4 || size > 8 || !size_is_valid((int)size))
        return refuse_size(size, error);
    if (game->length > 0)
        return error_set(error, ERROR_INPUT, "BO comes after a move; put it before the moves");
    // The side may follow the last square without a space.
    Buffer spaced = {0};
    int count = 0;
    for (const char *at = skip_spaces(squares); *at; at = skip_spaces(at + 1)) {
        buffer_put_u8(&spaced, (uint8_t)*at);
        if (++count == size * size)
            buffer_put_u8(&spaced, ' ');
    }
    ObfRecord record = {0};
    bool ok =
        count > size * size
            ? obf_parse(buffer_text(&spaced), &record, error)
            : error_set(error, ERROR_INPUT, "write %ld squares, then * or O to move", size * size);
    buffer_free(&spaced);
    if (!ok)
        return error_prefix(error, "BO");
    *game = game_from(record.position);
    return true;
}

// Such as 8, s8r20 or 10k: the size among letters for the rules.
static bool parse_type(const char *text, Game *game, Error *error) {
    long size = strtol(text + strcspn(text, "0123456789"), NULL, 10);
    if (size == 0)
        return true;
    if (size > 8 || !size_is_valid((int)size))
        return refuse_size(size, error);
    if (strpbrk(text, "aA") && strlen(text) < 8)
        return error_set(error, ERROR_INPUT,
                         "TY[%s] is anti-Othello, where fewer discs win; remove the game", text);
    if (game->length == 0 && game->start.size != size && game_has_standard_start(game))
        *game = game_start((int)size);
    return true;
}

static bool parse_result(const char *text, TaggedGame *game, Error *error) {
    if (!text[strspn(text, SPACES "?")])
        return true;
    char *end;
    double value = strtod(text, &end);
    const char *rest = skip_spaces(end);
    const char *letter = NULL;
    if (rest[0] == ':' && isalpha((unsigned char)rest[1]))
        letter = strchr(ENDING_LETTERS, tolower((unsigned char)rest[1]));
    if (end == text || !(fabs(value) <= 2 * SQUARES) || (*rest && !letter))
        return error_set(error, ERROR_INPUT,
                         "RE is \"%.*s\"; write Black's margin, such as +12 or -64:r, or ?",
                         text_quote_length(text), text);
    game->result = (Number){true, value};
    game->ending = letter ? (Ending)(letter - ENDING_LETTERS) : ENDING_PLAYED;
    return true;
}

// `text` reads "/VALUE/SECONDS", and each may be missing.
static void parse_notes(const char *text, NoteKind value, TaggedGame *game) {
    for (NoteKind kind = value; text && kind <= value + 1; kind++) {
        double number;
        text = move_note_scan(text + 1 + strspn(text + 1, " "), &number);
        text += strspn(text, " ");
        if (!*text || *text == '/')
            move_note_set(&game->notes, kind, game->game.length - 1, number);
        text = strchr(text, '/');
    }
}

static bool parse_move(const char *text, Colour colour, TaggedGame *tagged, Error *error) {
    Game *game = &tagged->game;
    char word[16] = {0};
    text = skip_spaces(text);
    memcpy(word, text, MIN(strcspn(text, SPACES "/"), sizeof word - 1));
    int square = square_parse(word, game->now.size);
    if (square < 0)
        return square_refuse(game, text, error);
    if (!move_play_for(game, colour, square, error))
        return false;
    parse_notes(strchr(text, '/'), square == PASS ? NOTE_PASS_VALUE : NOTE_VALUE, tagged);
    return true;
}

// Returns the key under which any other reader of tags should see it.
static const char *parse_own_property(const char *key, const char *value, TaggedGame *game) {
    if (strcasecmp(key, BOOK_KEY) == 0)
        game->notes.book_moves = move_count_parse(value);
    if (strcasecmp(key, ADJUDICATED_KEY) == 0)
        game->notes.adjudicated_from = move_count_parse(value);
    if (strcasecmp(key, FAULT_KEY) == 0 && game->ending == ENDING_RESIGNED &&
        ending_parse(value) >= ENDING_CRASHED)
        game->ending = ending_parse(value);
    if (strcasecmp(key, DETAILS_KEY) == 0)
        tagged_game_set_details(game, value);
    for (Tag tag = TAG_CLOCK; tag <= TAG_WHITE_CLOCK; tag++)
        if (strcasecmp(key, EXACT_CLOCK_KEYS[tag - TAG_CLOCK]) == 0)
            return tag_key(tag, KEY_GGF);
    return key;
}

static bool parse_property(const char *key, const char *value, TaggedGame *game, Error *error) {
    if (strcasecmp(key, "B") == 0 || strcasecmp(key, "W") == 0)
        return parse_move(value, strcasecmp(key, "B") == 0 ? BLACK : WHITE, game, error);
    if (strcasecmp(key, "BO") == 0)
        return parse_board(value, &game->game, error);
    if (strcasecmp(key, "TY") == 0)
        return parse_type(value, &game->game, error);
    if (strcasecmp(key, "RE") == 0)
        return parse_result(value, game, error);
    if (strcasecmp(key, "GM") == 0 && strcasecmp(value, "Othello") != 0 &&
        strcasecmp(value, "Reversi") != 0)
        return error_set(error, ERROR_INPUT, "this is a game of \"%.*s\", not Othello; remove it",
                         text_quote_length(value), value);
    if (toupper((unsigned char)*key) == 'X')
        key = parse_own_property(key, value, game);
    return tagged_game_parse_tag(game, KEY_GGF, key, value, error);
}

static bool parse_properties(const char *text, TaggedGame *game, Buffer *value, Error *error) {
    for (text = skip_spaces(text); *text != ';'; text = skip_spaces(text)) {
        size_t length = key_length(text);
        const char *open = skip_spaces(text + length);
        const char *close = length > 0 && *open == '[' ? value_end(open + 1) : NULL;
        if (!*text)
            return error_set(error, ERROR_INPUT,
                             "the game is cut off after move %d; end it with \";)\"",
                             game->game.length);
        if (!close)
            return error_set(error, ERROR_INPUT,
                             "\"%.*s\", after move %d, is not KEY[value] or the closing \";)\"",
                             text_quote_length(text), text, game->game.length);
        char key[8] = {0};
        memcpy(key, text, MIN(length, sizeof key - 1));
        buffer_clear(value);
        for (const char *at = open + 1; at < close; at++) {
            at += is_escape(at);
            buffer_put_u8(value, (uint8_t)*at);
        }
        if (!parse_property(key, buffer_text(value), game, error))
            return false;
        text = close + 1;
    }
    return *skip_spaces(text + 1) == ')' ||
           error_set(error, ERROR_INPUT, "a stray \";\" follows move %d; end the game with \";)\"",
                     game->game.length);
}

bool ggf_parse(const char *text, TaggedGame *game, Error *error) {
    Game empty = game_start(8);
    tagged_game_reset(game, &empty);
    const char *start = strstr(text, "(;");
    if (!start)
        return error_set(error, ERROR_INPUT, "this is not GGF, where a game starts with \"(;\"");
    Buffer value = {0};
    bool ok = parse_properties(start + 2, game, &value, error);
    buffer_free(&value);
    return ok;
}

// Servers put the number of games on a line before them.
static const char *skip_count(const char *text) {
    return skip_spaces(text + strspn(text, SPACES DIGITS ".:"));
}

static ReadStatus find_start(InputFile *input, Error *error) {
    while (input_advance(input, error)) {
        if (!input->rest)
            return READ_END;
        const char *text = skip_count(input->rest);
        const char *start = strstr(text, "(;");
        if (start == text || text_is_idle(text))
            input->rest = text;
        if (start == text)
            return READ_GAME;
        if (text_is_idle(text) || title_skip(input))
            continue;
        input->rest = start;
        error_set(error, ERROR_INPUT, "\"%.*s\" is outside any game; start a game with \"(;\"",
                  text_quote_length(text), text);
        return READ_BAD;
    }
    return READ_FAILED;
}

// Joins the lines of a game that takes several, up to its end or the start of the next game.
static bool gather(InputFile *input, Error *error) {
    Buffer *text = &input->text;
    for (bool in_value = false;;) {
        size_t before = text->size;
        buffer_put(text, input->rest, strnlen(input->rest, MAX_GAME_BYTES + 1));
        bool may_end = strchr(buffer_text(text) + before, ';') != NULL;
        const char *end = may_end ? find_end(buffer_text(text)) : NULL;
        size_t length = end ? (size_t)(end - buffer_text(text)) : text->size;
        if (length > MAX_GAME_BYTES) {
            input_refuse_length(input, MAX_GAME_BYTES, "check its closing \";)\"", error);
            return false;
        }
        if (end) {
            input->rest += length > before ? length - before : 0;
            text->data[length] = '\0';
            return true;
        }
        buffer_put_u8(text, ' ');
        for (const char *at = input->rest; *at; at++)
            in_value = *at == '[' || (in_value && *at != ']');
        input->rest = NULL;
        if (!(in_value ? input_next_line : input_advance)(input, error))
            return false;
        if (!input->rest || strncmp(skip_count(input->rest), "(;", 2) == 0)
            return true;
    }
}

ReadStatus ggf_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = find_start(input, error);
    if (status != READ_GAME)
        return status;
    size_t line = input->line;
    buffer_clear(&input->text);
    if (!gather(input, error))
        return READ_FAILED;
    input->line = line;
    return ggf_parse(buffer_text(&input->text), game, error) ? READ_GAME : READ_BAD;
}

static void format_property(const char *key, const char *value, Buffer *text) {
    if (!*value)
        return;
    buffer_printf(text, "%s[", key);
    for (const char *at = value; *at; at++) {
        if (*at == ']' || *at == '\\')
            buffer_put_u8(text, '\\');
        buffer_put_u8(text, (uint8_t)*at);
    }
    buffer_put_u8(text, ']');
}

// Other readers take a point in a clock to follow its days, so fractions need a key of their own.
static void format_clock(Tag tag, const char *clock, Buffer *text) {
    TimeText rounded, read;
    bool is_clock = clock_to_ggf(clock, &rounded);
    format_property(tag_key(tag, KEY_GGF), is_clock ? rounded.text : clock, text);
    if (is_clock && !(clock_from_ggf(rounded.text, &read) && strcmp(read.text, clock) == 0))
        format_property(EXACT_CLOCK_KEYS[tag - TAG_CLOCK], clock, text);
}

static void format_tags(const TaggedGame *game, Buffer *text) {
    for (Tag tag = 0; tag < TAG_CLOCK; tag++)
        format_property(tag_key(tag, KEY_GGF), game->tags[tag], text);
    for (Tag tag = TAG_CLOCK; tag <= TAG_WHITE_CLOCK; tag++)
        if (game->tags[tag][0])
            format_clock(tag, game->tags[tag], text);
    if (game->notes.book_moves > 0)
        buffer_printf(text, BOOK_KEY "[%d]", game->notes.book_moves);
    if (game->notes.adjudicated_from > 0)
        buffer_printf(text, ADJUDICATED_KEY "[%d]", game->notes.adjudicated_from);
    for (NumberTag tag = 0; tag < NUMBER_COUNT; tag++)
        if (game->numbers[tag].known)
            buffer_printf(text, "%s[%g]", number_key(tag, KEY_GGF), game->numbers[tag].value);
}

// Closes a move or a pass.
static void format_notes(const MoveNotes *notes, NoteKind value, int ply, Buffer *text) {
    bool has_value = move_note_is_known(notes, value, ply);
    bool has_time = move_note_is_known(notes, value + 1, ply);
    if (has_value || has_time)
        buffer_put_u8(text, '/');
    if (has_value)
        move_note_format(notes, value, ply, false, text);
    if (has_time) {
        buffer_put_u8(text, '/');
        move_note_format(notes, value + 1, ply, false, text);
    }
    buffer_put_u8(text, ']');
}

static void format_moves(const Game *game, const MoveNotes *notes, Buffer *text) {
    Position position = game->start;
    for (int ply = 0; ply < game->length; ply++) {
        Colour mover = position.mover;
        buffer_put(text, mover == BLACK ? "B[" : "W[", 2);
        buffer_put(text, square_text(game->moves[ply], position.size).text, 2);
        format_notes(notes, NOTE_VALUE, ply, text);
        position_play(&position, game->moves[ply]);
        if (position.mover == mover && !position_is_over(&position)) {
            buffer_put(text, mover == BLACK ? "W[PA" : "B[PA", 4);
            format_notes(notes, NOTE_PASS_VALUE, ply, text);
        }
    }
}

void ggf_format(const TaggedGame *game, Buffer *text) {
    int size = game->game.start.size;
    buffer_printf(text, "(;GM[Othello]");
    format_tags(game, text);
    buffer_printf(text, "TY[%d]RE[", size);
    Number result = tagged_game_result(game);
    if (result.known)
        buffer_printf(text, "%+.3f", result.value);
    else
        buffer_put_u8(text, '?');
    if (result.known && game->ending != ENDING_PLAYED)
        buffer_printf(text, ":%c", ENDING_LETTERS[game->ending]);
    buffer_put_u8(text, ']');
    if (result.known && game->ending >= ENDING_CRASHED)
        format_property(FAULT_KEY, ending_name(game->ending), text);
    format_property(DETAILS_KEY, game->details, text);
    buffer_printf(text, "BO[%d ", size);
    position_format(&game->game.start, '*', " ", text);
    buffer_put_u8(text, ']');
    format_moves(&game->game, &game->notes, text);
    buffer_printf(text, ";)");
}
