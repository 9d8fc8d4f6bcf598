// WTHOR's lists of players and tournaments.
#include "engine/formats/wthor_names.h"
#include "tests/fuzz/support/fuzz.h"

static void parse(Reader input) {
    WthorList list = reader_u8(&input) & 1 ? WTHOR_EVENTS : WTHOR_PLAYERS;
    Error error = {0};
    Buffer names = {0};
    TaggedGame game = {0};
    if (accepted(wthor_names_read(fuzz_file(input), list, &names, &error), &error))
        for (size_t id = 0; wthor_names_apply(&names, id, &game, TAG_BLACK); id++)
            for (const char *at = game.tags[TAG_BLACK]; *at; at += text_character_length(at))
                REQUIRE(text_character_length(at) > 0 && (unsigned char)*at >= ' ');
    buffer_free(&names);
}

static void seed(void) {
    static const char LIST[16 + 2 * 26] = "\x14\x19\1\1\0\0\0\0\2\0\0\0\0\0\0\0L\xe9vy";
    seed_add(WTHOR_PLAYERS, LIST, sizeof LIST);
    seed_add(WTHOR_EVENTS, LIST, sizeof LIST);
}

const FuzzTarget TARGET = {parse, seed, "\xff\xff| ", 500};
