// Results as files write them, and their check against the board.
#pragma once

#include "engine/formats/tagged_game.h"

typedef enum { SCORE_NONE, SCORE_WINNER, SCORE_MARGIN, SCORE_DISCS } ScoreKind;

typedef struct {
    ScoreKind kind;
    double margin;   // for Black; of a winner, only the sign
    double discs[2]; // by Colour
    Ending ending;
} Score;

// As in PGN: "34-30", "1-0", "0-1", "1/2-1/2", or "*" for none.
bool score_parse_pair(const char *text, Score *score);

// Also Black's margin, such as "-4"; "B+4" and "W+R" as in SGF; and "black", "white" or "draw".
bool score_parse(const char *text, Score *score);

// Adds it to what the game has on record. False if another score of its kind is there.
bool score_record(Score score, TaggedGame *game);

// For a number whose meaning the file does not state. Beside a finished game it must be Black's
// margin, Black's discs or the winner's sign. Beside another it may be an estimate, and is dropped.
bool score_confirm(double number, const TaggedGame *game, Error *error);

// After the last move: makes `result` of all that is on record. Fails if the records contradict
// one another or the board.
bool result_settle(TaggedGame *game, Error *error);

// The recorded result, or else the final margin of a finished game, less any komi.
Number tagged_game_result(const TaggedGame *game);

// The result in discs, without komi; or only its winner, if no count of discs gives it.
Score result_as_pair(const TaggedGame *game);
