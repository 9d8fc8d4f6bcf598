#include "engine/formats/tagged_game.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/time_text.h"

static const char *const TAG_KEYS[TAG_COUNT][KEY_STYLES] = {
    [TAG_EVENT] = {"EV", "Event", "event"},
    [TAG_SITE] = {"PC", "Site", "site"},
    [TAG_DATE] = {"DT", "Date", "date"},
    [TAG_ROUND] = {"RO", "Round", "round"},
    [TAG_BLACK] = {"PB", "Black", "black"},
    [TAG_WHITE] = {"PW", "White", "white"},
    [TAG_BLACK_RATING] = {"RB", "BlackElo", "black_rating"},
    [TAG_WHITE_RATING] = {"RW", "WhiteElo", "white_rating"},
    [TAG_CLOCK] = {"TI", "TimeControl", "clock"},
    [TAG_BLACK_CLOCK] = {"TB", "BlackTimeControl", "black_clock"},
    [TAG_WHITE_CLOCK] = {"TW", "WhiteTimeControl", "white_clock"},
};

static const struct {
    const char *keys[KEY_STYLES];
    int least, most;
} NUMBERS[NUMBER_COUNT] = {
    [NUMBER_KOMI] = {{"KM", "Komi", "komi"}, -SQUARES, SQUARES},
    [NUMBER_EVENT_ID] = {{"XE", "EventId", "event_id"}, 0, UINT16_MAX},
    [NUMBER_BLACK_ID] = {{"XB", "BlackId", "black_id"}, 0, UINT16_MAX},
    [NUMBER_WHITE_ID] = {{"XW", "WhiteId", "white_id"}, 0, UINT16_MAX},
    [NUMBER_THEORY_SCORE] = {{"XS", "TheoryScore", "theory_score"}, -SQUARES, SQUARES},
    [NUMBER_THEORY_EMPTIES] = {{"XN", "TheoryEmpties", "theory_empties"}, 0, SQUARES},
    [NUMBER_BLACK_DISCS] = {{"XD", "BlackDiscs", "black_discs"}, 0, SQUARES},
    [NUMBER_WHITE_DISCS] = {{"XL", "WhiteDiscs", "white_discs"}, 0, SQUARES},
};

const char *tag_key(Tag tag, KeyStyle style) {
    return TAG_KEYS[tag][style];
}

const char *number_key(NumberTag tag, KeyStyle style) {
    return NUMBERS[tag].keys[style];
}

void tagged_game_reset(TaggedGame *game, const Game *moves) {
    memset(game, 0, offsetof(TaggedGame, notes) + offsetof(MoveNotes, thousandths));
    game->game = *moves;
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        game->tags[tag][0] = '\0';
    game->details[0] = '\0';
}

static void make_printable(char *text) {
    for (char *at = text; *at; at += text_character_length(at)) {
        if ((unsigned char)*at < ' ')
            *at = ' ';
        if (text_character_length(at) == 0)
            *at = '?';
    }
}

void tagged_game_set(TaggedGame *game, Tag tag, const char *text) {
    TimeText clock;
    if (tag >= TAG_CLOCK && clock_from_ggf(text, &clock))
        text = clock.text;
    text_shorten(text, game->tags[tag], sizeof game->tags[tag]);
    make_printable(game->tags[tag]);
}

void tagged_game_set_details(TaggedGame *game, const char *text) {
    static const char MARKS[] = "[]{}\"\\;\x7f", HARMLESS[] = "()()'/,?";
    while (*text && (unsigned char)*text <= ' ')
        text++;
    size_t length = text_cut(text, MAX_DETAILS_BYTES);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    memcpy(game->details, text, length);
    game->details[length] = '\0';
    make_printable(game->details);
    for (char *at = game->details; (at = strpbrk(at, MARKS));)
        *at = HARMLESS[strchr(MARKS, *at) - MARKS];
}

bool tagged_game_has_fault(const TaggedGame *game) {
    return game->ending >= ENDING_CRASHED || game->details[0];
}

void tagged_game_settle(TaggedGame *game) {
    move_notes_settle(&game->notes, &game->game);
    if (game->ending == ENDING_PLAYED || game->ending == ENDING_AGREED)
        game->details[0] = '\0';
}

double number_parse(const char *text) {
    Buffer plain = {0};
    notation_put_plain(&plain, skip_spaces(text), SIZE_MAX);
    char *start = (char *)plain.data;
    char *comma = strchr(start, ',');
    if (comma && strspn(comma + 1, "0123456789") != 3) // which might mark thousands
        *comma = '.';
    char *end;
    double value = strtod(start, &end);
    bool whole_text = end != start && !*skip_spaces(end);
    buffer_free(&plain);
    return whole_text ? value : NAN;
}

static bool parse_number(TaggedGame *game, NumberTag tag, const char *key, const char *text,
                         Error *error) {
    if (!text[strspn(text, " ?")])
        return true;
    double value = number_parse(text);
    bool fits = value >= NUMBERS[tag].least && value <= NUMBERS[tag].most;
    if (!fits || (tag != NUMBER_KOMI && value != floor(value)))
        return error_set(error, ERROR_INPUT, "%s is \"%.*s\"; write a %snumber from %d to %d", key,
                         text_quote_length(text), text, tag == NUMBER_KOMI ? "" : "whole ",
                         NUMBERS[tag].least, NUMBERS[tag].most);
    game->numbers[tag] = (Number){true, value};
    return true;
}

bool tagged_game_parse_tag(TaggedGame *game, KeyStyle style, const char *key, const char *text,
                           Error *error) {
    for (Tag tag = 0; tag < TAG_COUNT; tag++) {
        if (strcasecmp(key, tag_key(tag, style)) != 0)
            continue;
        if (strlen(text) > MAX_TAG_BYTES)
            return error_set(error, ERROR_INPUT,
                             "%s is longer than the limit of %d bytes; shorten it", key,
                             MAX_TAG_BYTES);
        tagged_game_set(game, tag, text);
        return true;
    }
    for (NumberTag tag = 0; tag < NUMBER_COUNT; tag++)
        if (strcasecmp(key, number_key(tag, style)) == 0)
            return parse_number(game, tag, key, text, error);
    return true;
}

static bool state_size(TaggedGame *game, int size, Error *error) {
    int earlier = game->stated_size;
    game->stated_size = size;
    return earlier == 0 || earlier == size ||
           error_set(error, ERROR_INPUT,
                     "its size and its start disagree: %dx%d and %dx%d; correct one of them",
                     earlier, earlier, size, size);
}

bool tagged_game_parse_size(TaggedGame *game, double size, Error *error) {
    if (size != 4 && size != 6 && size != 8)
        return error_set(error, ERROR_INPUT, "the size must be 4, 6 or 8; remove the game");
    if (game_has_standard_start(&game->game))
        game->game = game_start((int)size);
    return state_size(game, (int)size, error);
}

// Chess's way, as Edax writes it: rows from the last, p for Black, P for White, and a digit for
// empty squares, such as "8/8/8/3pP3/3Pp3/8/8/8 b - - 0 1".
static bool parse_fen(const char *text, ObfRecord *record, Error *error) {
    char position[SQUARES + sizeof " b"] = {0};
    memset(position, '-', SQUARES);
    int row = 7, column = 0;
    for (; *text && *text != ' '; text++) {
        if (*text == '/' && column == 8 && row > 0) {
            row--;
            column = 0;
        } else if (*text >= '1' && *text <= '8' && column < 8) {
            column += *text - '0';
        } else if ((*text == 'p' || *text == 'P') && column < 8) {
            position[8 * row + column++] = *text == 'p' ? 'X' : 'O';
        } else {
            break;
        }
    }
    if (*text != ' ' || row != 0 || column != 8)
        return error_set(error, ERROR_INPUT, "write 64 squares of X, O or -, a space, and X or O");
    memcpy(position + SQUARES, text, 2);
    return obf_parse(position, record, error);
}

bool tagged_game_parse_start(TaggedGame *game, const char *position, Error *error) {
    ObfRecord record = {0};
    if (!(strchr(position, '/') ? parse_fen : obf_parse)(position, &record, error))
        return false;
    game->game = game_from(record.position);
    return state_size(game, record.position.size, error);
}

void tag_quote(const char *value, Buffer *text) {
    buffer_put_u8(text, '"');
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            buffer_put_u8(text, '\\');
        buffer_put_u8(text, (uint8_t)*value);
    }
    buffer_put_u8(text, '"');
}

bool tagged_game_theory(const TaggedGame *game, Position *position, int *black_margin) {
    Number score = game->numbers[NUMBER_THEORY_SCORE];
    Number empties = game->numbers[NUMBER_THEORY_EMPTIES];
    const Position *start = &game->game.start;
    int length = board_empties(start->board, start->size) - (int)empties.value;
    if (!score.known || !empties.known || length < 0 || length > game->game.length)
        return false;
    *position = game_prefix(&game->game, length).now;
    *black_margin = (int)score.value;
    return true;
}

const char *ending_name(Ending ending) {
    static const char *const NAMES[ENDING_COUNT] = {"played",  "resigned", "timeout", "agreed",
                                                    "crashed", "hung",     "illegal"};
    return NAMES[ending];
}

Ending ending_parse(const char *text) {
    static const struct {
        const char *part;
        Ending ending;
    } WORDS[] = {{"resign", ENDING_RESIGNED}, {"abandon", ENDING_RESIGNED},
                 {"time", ENDING_TIMEOUT},    {"forfeit", ENDING_RESIGNED},
                 {"agree", ENDING_AGREED},    {"adjudic", ENDING_AGREED},
                 {"crash", ENDING_CRASHED},   {"hung", ENDING_HUNG},
                 {"stalled", ENDING_HUNG},    {"illegal", ENDING_ILLEGAL}};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        for (const char *at = text; *at; at++)
            if (strncasecmp(at, WORDS[i].part, strlen(WORDS[i].part)) == 0)
                return WORDS[i].ending;
    return ENDING_PLAYED;
}

void position_format(const Position *position, char black, const char *gap, Buffer *text) {
    int count = 0;
    for (uint64_t area = size_area(position->size); area; area &= area - 1) {
        uint64_t bit = square_bit(bits_first(area));
        if (count > 0 && count % position->size == 0)
            buffer_put(text, gap, strlen(gap));
        count++;
        if (position_discs(position, BLACK) & bit)
            buffer_put_u8(text, (uint8_t)black);
        else
            buffer_put_u8(text, position_discs(position, WHITE) & bit ? 'O' : '-');
    }
    buffer_printf(text, " %c", position->mover == BLACK ? black : 'O');
}
