// GGF files.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_GGF);
}

static void seed(void) {
    games_seed(FORMAT_GGF);
    seed_text(SKIP_BAD, "Games of May\n2 (;GM[Othello]PB[a[b]]TY[s8r20]KM[-1.5]RE[-64.00:r]\n"
                        "B[f5/1.2/0.3]\nW[d6];)(;TY[4]B[a2]W[PA];) junk\n(;B[c4]\n(;;)");
}

const FuzzTarget TARGET = {
    parse, seed,
    "(;|;)|B[|W[|PA]|BO[4 |TY[|RE[|KM[|XS[|XN[|XE[|EV[|TI[|GM[Reversi]|\\]|:t|e-9|"
    "TB[|XT[|XO[|XA[|XF[hung]|XR[|/-1.5/2|05:00/00:01|/move",
    2000};
