// PGN files.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_PGN);
}

static void seed(void) {
    games_seed(FORMAT_PGN);
    seed_json(SKIP_BAD, "Games\n{a note}\n[Event 'a']\n[Result '1-0']\n[Termination 'time']\n"
                        "1. f5! {good\nmove} d6 $2 (f6 (f4) e6) 2.c3 ; rest\n1-0\n\n"
                        "[Event 'b'][Komi '0.5']\n1. c4 1/2-1/2\nf5 *");
    seed_json(DETECT, "[FEN '8/8/8/3Pp3/3pP3/8/8/8 w - - 0 1'][Result '20-10'][Margin '10']\n"
                      "1. f5# {a\n[Event 'b']\n#c} f6\n1. c4");
}

const FuzzTarget TARGET = {
    parse, seed,
    "[Result \"|[Size \"4\"]|[FEN \"|[Komi \"|[TheoryScore \"|\"]|0-1|½-½|"
    "32-32|resigned|pass|\\\"|e-9|{book}|{adjudicated}|{pass 1s}|{+1.5/9 2s}|"
    "White disconnects: |adjudication|abandoned|[TimeControl \"|[GameStartTime \"",
    3000};
