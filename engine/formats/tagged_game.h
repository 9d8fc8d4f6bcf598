// A game as files hold it: the moves, and what is said about them.
#pragma once

#include "engine/formats/obf.h"
#include "engine/game.h"

enum { MAX_TAG_BYTES = 255, MAX_GAME_BYTES = 1 << 16 };

typedef enum {
    TAG_EVENT,
    TAG_SITE,
    TAG_DATE,
    TAG_ROUND,
    TAG_BLACK,
    TAG_WHITE,
    TAG_BLACK_RATING,
    TAG_WHITE_RATING,
    TAG_CLOCK,
    TAG_COUNT
} Tag;

typedef enum {
    NUMBER_KOMI,           // in discs
    NUMBER_EVENT_ID,       // WTHOR's numbers for the tournament and the players
    NUMBER_BLACK_ID,       //
    NUMBER_WHITE_ID,       //
    NUMBER_THEORY_SCORE,   // Black's margin under perfect play from the position that has
    NUMBER_THEORY_EMPTIES, // this many empty squares
    NUMBER_BLACK_DISCS,    // the recorded score of a game that was not played out, where the
    NUMBER_WHITE_DISCS,    // margin alone does not give it
    NUMBER_COUNT
} NumberTag;

typedef enum { ENDING_PLAYED, ENDING_RESIGNED, ENDING_TIMEOUT, ENDING_AGREED } Ending;

typedef struct {
    bool known;
    double value;
} Number;

// A plain value; {.game = game} is a game without tags.
typedef struct {
    Game game;
    char tags[TAG_COUNT][MAX_TAG_BYTES + 1]; // UTF-8; empty if unknown
    Number numbers[NUMBER_COUNT];
    Number result; // Black's margin as recorded, with any komi counted
    Number winner; // as parsed, where the file gives no more: 1 for Black, -1 for White, or 0
    Ending ending;
    int stated_size;  // by a size or a start that has been parsed; 0 if there was none
    bool is_position; // from OBF: `game` has no moves, and `obf` has the line as written
    ObfRecord obf;
    size_t index, line; // its place in the file, from 1; WTHOR has no lines, so 0
} TaggedGame;

// What each format calls a tag.
typedef enum { KEY_GGF, KEY_PGN, KEY_JSON, KEY_STYLES } KeyStyle;
const char *tag_key(Tag tag, KeyStyle style);
const char *number_key(NumberTag tag, KeyStyle style);

// Control codes become spaces and bytes that are not UTF-8 "?". Text past MAX_TAG_BYTES goes
// through text_shorten().
void tagged_game_set(TaggedGame *game, Tag tag, const char *text);

// NaN unless the whole text is a number. A decimal comma is taken too.
double number_parse(const char *text);

// Sets the tag or number with this key, in any case; unknown keys are ignored. Long text is
// refused.
bool tagged_game_parse_tag(TaggedGame *game, KeyStyle style, const char *key, const char *text,
                           Error *error);

// These set the start, before any move. The position is written as in OBF, or as FEN.
bool tagged_game_parse_size(TaggedGame *game, double size, Error *error);
bool tagged_game_parse_start(TaggedGame *game, const char *position, Error *error);

// Appends a tag's text in double quotes, with the escapes of PGN and JSON.
void tag_quote(const char *value, Buffer *text);

// The position that the theoretical score is for, and that score for Black. False if there is no
// score or the game stops sooner.
bool tagged_game_theory(const TaggedGame *game, Position *position, int *black_margin);

// "resigned", "timeout", "agreed" or "played". Parsing takes usual synonyms too.
const char *ending_name(Ending ending);
Ending ending_parse(const char *text);

// Appends "SQUARES SIDE" as in OBF, with `black` for Black's discs and `gap` between rows.
void position_format(const Position *position, char black, const char *gap, Buffer *text);
