// A game as files hold it: the moves, and what is said about them.
#pragma once

#include "engine/formats/move_notes.h"
#include "engine/formats/obf.h"
#include "engine/game.h"

enum { MAX_TAG_BYTES = 255, MAX_DETAILS_BYTES = 700, MAX_GAME_BYTES = 1 << 16 };

typedef enum {
    TAG_EVENT,
    TAG_SITE,
    TAG_DATE,
    TAG_ROUND,
    TAG_BLACK,
    TAG_WHITE,
    TAG_BLACK_RATING,
    TAG_WHITE_RATING,
    TAG_CLOCK, // of both sides; see time_text.h for this and the date
    TAG_BLACK_CLOCK,
    TAG_WHITE_CLOCK,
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

typedef enum {
    ENDING_PLAYED,
    ENDING_RESIGNED,
    ENDING_TIMEOUT,
    ENDING_AGREED,
    ENDING_CRASHED, // this and the rest happen only to programs
    ENDING_HUNG,
    ENDING_ILLEGAL,
    ENDING_COUNT
} Ending;

typedef struct {
    bool known;
    double value;
} Number;

// A plain value; {.game = game} is a game without tags.
typedef struct {
    Game game;
    Number numbers[NUMBER_COUNT];
    Number result; // Black's margin as recorded, with any komi counted
    Number winner; // as parsed, where the file gives no more: 1 for Black, -1 for White, or 0
    Ending ending;
    int stated_size;  // by a size or a start that has been parsed; 0 if there was none
    bool is_position; // from OBF: `game` has no moves, and `obf` has the line as written
    ObfRecord obf;
    size_t index, line; // its place in the file, from 1; WTHOR has no lines, so 0
    // These are large and mostly unused, so tagged_game_reset() writes only their first bytes.
    MoveNotes notes;
    char tags[TAG_COUNT][MAX_TAG_BYTES + 1]; // UTF-8; empty if unknown
    char details[MAX_DETAILS_BYTES + 1];     // of how a player forfeited the game
} TaggedGame;

// As assigning {.game = *moves}, but quicker.
void tagged_game_reset(TaggedGame *game, const Game *moves);

// What each format calls a tag.
typedef enum { KEY_GGF, KEY_PGN, KEY_JSON, KEY_STYLES } KeyStyle;
const char *tag_key(Tag tag, KeyStyle style);
const char *number_key(NumberTag tag, KeyStyle style);

// Control codes become spaces and bytes that are not UTF-8 "?". Text past MAX_TAG_BYTES goes
// through text_shorten().
void tagged_game_set(TaggedGame *game, Tag tag, const char *text);

// The text may come from an engine. It is cut to fit, and loses the marks that would end a value or
// a comment for some reader: brackets, quotes, backslashes and semicolons become harmless ones.
void tagged_game_set_details(TaggedGame *game, const char *text);

// Whether a program lost it by a fault, as opposed to a person's resignation or timeout.
bool tagged_game_has_fault(const TaggedGame *game);

// After the last move: drops the notes and details that the game has no place for.
void tagged_game_settle(TaggedGame *game);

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

// "played", "resigned", "timeout", "agreed", "crashed", "hung" or "illegal". Parsing takes usual
// synonyms too.
const char *ending_name(Ending ending);
Ending ending_parse(const char *text);

// Appends "SQUARES SIDE" as in OBF, with `black` for Black's discs and `gap` between rows.
void position_format(const Position *position, char black, const char *gap, Buffer *text);
