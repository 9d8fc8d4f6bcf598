// SGF files.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_SGF);
}

static void seed(void) {
    seed_text(DETECT,
              "(;FF[4]GM[2]PB[Zoë \\]]BR[1500]SZ[8]KM[0.5]RE[W+R]AB[e4][d5]AW[d4][e5]PL[B]\n"
              ";B[f5]C[two\nlines](;W[df];B[cc])(;W[f6]))");
    seed_text(SKIP_BAD, "Games\n(;GM[2]SZ[4]AB[aa:ab]AE[cc]RE[B+2];W[c1];B[])\n(\n;GM[2];B[c4]\n"
                        "(;GM[1];B[pd])");
}

const FuzzTarget TARGET = {
    parse, seed, "(;|;B[|;W[|AB[|AW[|AE[|PL[W]|SZ[6]|RE[B+|RE[W+T]|KM[|[tt]|[pa]|aa:hh", 2000};
