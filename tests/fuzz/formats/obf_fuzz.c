// OBF positions, and the readers above the formats: openings, and the one game of `play`.
#include "cli/terminal/saved_game.h"
#include "engine/openings/openings.h"
#include "tests/fuzz/support/games.h"

enum { WANTED = 3, CUT = 16 }; // CUT is a bit of the first byte

static void check_positions(const char *path) {
    Error error = {0};
    GameReader *reader = game_reader_open(path, (ReadOptions){.format = FORMAT_OBF}, &error);
    if (!accepted(reader, &error))
        return;
    TaggedGame game;
    const Position *position = &game.obf.position;
    bool found = false;
    while (accepted(game_reader_next(reader, &game, &found, &error), &error) && found) {
        REQUIRE(game.obf.count <= MAX(bits_count(position_moves(position)), 1));
        Buffer text = {0};
        ObfRecord again;
        position_format(position, 'X', "", &text);
        require_ok(obf_parse(buffer_text(&text), &again, &error), &error);
        REQUIRE(board_equal(again.position.board, position->board));
        REQUIRE(again.position.mover == position->mover);
        buffer_free(&text);
    }
    game_reader_close(reader);
}

static void check_openings(const OpeningsFile *file) {
    Error error = {0};
    Openings openings;
    if (!accepted(openings_read(file, WANTED, 1, &openings, &error), &error))
        return;
    REQUIRE(openings.count >= 1 && openings.count <= WANTED);
    for (const Game *game = openings.games; game < openings.games + openings.count; game++) {
        require_legal(game);
        REQUIRE(game->start.size == file->reading.size && !position_is_over(&game->now));
    }
    openings_free(&openings);
}

static void parse(Reader input) {
    games_parse(input, FORMAT_OBF);
    bool cut = input.data[0] & CUT;
    ReadOptions options = take_read_options(&input, FORMAT_OBF);
    const char *path = fuzz_file(input);
    check_positions(path);
    check_openings(&(OpeningsFile){path, options, cut ? 2 : 0});
    Error error = {0};
    TaggedGame game;
    if (accepted(saved_game_find(path, cut ? 2 : 0, options, &game, &error), &error))
        require_legal(&game.game);
}

static void seed(void) {
    seed_text(ON_4 | SKIP_BAD, "Some positions\n-----OX--XO----- X; a2:+2; B1 : -16; % note\n"
                               "\"OXXX ---- .... ----\",black,;pass:0\n");
    seed_text(ON_6, "--------------OX----XO-------------- O;\n");
    seed_text(DETECT, "---------------------------OX------XO--------------------------- X; f5:0\n");
    seed_text(DETECT | CUT, "f5d6c3\nf5f6e6\nc4e3\nf5f4\nd3\n");
}

const FuzzTarget TARGET = {parse, seed, " X;| white;|pass:|a1:+|:-64|XXXX|OOOO|----|(;|{\"", 1000};
