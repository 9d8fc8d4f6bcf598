// WTHOR files.
#include "tests/fuzz/support/games.h"

static void parse(Reader input) {
    games_parse(input, FORMAT_WTB);
}

static void seed(void) {
    enum { HEADER = 16, RECORD = 68, MOVES = 8 };
    games_seed(FORMAT_WTB);
    // Two games that stop early.
    uint8_t file[HEADER + 2 * RECORD] = {20, 1, 1, 1, 2, [HEADER + MOVES] = 56, 64};
    file[HEADER + RECORD + MOVES] = 43;
    seed_add(SKIP_BAD, file, sizeof file);
}

const FuzzTarget TARGET = {parse, seed, "\x14|\x3c|\x40|\x58|\xff", 400};
