// Games as JSON Lines.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_JSONL);
}

static void seed(void) {
    games_seed(FORMAT_JSONL);
    seed_json(SKIP_BAD,
              "```json\nMy games\n{'moves':['f5','d6'],'result':'-64','ending':'resigned',"
              "'komi':0.5,'round':3,'site':null,'white':'\\u00e9\\n','x':{'y':[]}},\n"
              "{'size':'4','moves':''} # none\n");
    seed_json(DETECT,
              "[\n {\n  'moves': 'f5',\n  'result': 'W+R'\n },{'moves':'c4','black_discs':4}]");
}

const FuzzTarget TARGET = {
    parse, seed,
    "\"moves\":|\"start\":|\"size\":|\"result\":|\"ending\":|\"komi\":|"
    "\"theory_score\":|\"clock\":|null|true|\\u0000|\\ud83d\\ude00|e-9|[[[[|"
    "\"move_values\":[|\"pass_seconds\":[|\"book_moves\":|\"ending_details\":|\"hung\"",
    2500};
