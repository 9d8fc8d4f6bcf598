// Tables of games.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_CSV);
}

static void seed(void) {
    seed_text(DETECT, "id,winner,moves,score\n1,1,e6f4e3f6g5d6e7f5c5,13\n2,white,f5d6,NA\n");
    seed_json(SKIP_BAD, "Games\n#;Black;'Move list';Result;komi;black_discs;white_discs\n;;;\n"
                        "#1;'A ''B'';\nC';f5;20-10;0,5;20;10\n");
    seed_text(ON_4, "size\tstart\tmoves\tending\n4\t-----OX--XO----- X\tb1\ttime\n");
}

const FuzzTarget TARGET = {
    parse, seed, "moves|transcript|winner|result|black_score|white_score|\"\"|draw|B+|0-1|-127",
    2000};
