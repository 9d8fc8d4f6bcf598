#include "tests/fuzz/support/games.h"

#include <math.h>

#include "engine/formats/ggf.h"
#include "engine/formats/jsonl.h"
#include "engine/formats/pgn.h"
#include "engine/formats/result.h"
#include "engine/formats/txt.h"
#include "engine/formats/wthor.h"
#include "engine/simple_players.h"

ReadOptions take_read_options(Reader *input, Format format) {
    int bits = reader_u8(input);
    return (ReadOptions){.format = bits & DETECT ? FORMAT_AUTO : format,
                         .size = 8 - 2 * ((bits & 3) % 3),
                         .skip_bad = bits & SKIP_BAD};
}

Game random_game(int size, int length) {
    Game game = game_start(size);
    Random random = random_stream(1, 0, 0);
    while (game.length < length && position_moves(&game.now))
        game_play(&game, random_move(game.now.board, size, &random));
    return game;
}

static bool same_position(const Position *a, const Position *b) {
    return board_equal(a->board, b->board) && a->mover == b->mover && a->size == b->size;
}

void require_legal(const Game *game) {
    Board board = game->start.board;
    REQUIRE(size_is_valid(game->start.size) && !(board.own & board.other));
    REQUIRE(!((board.own | board.other) & ~size_area(game->start.size)));
    Game replay = game_prefix(game, game->length);
    REQUIRE(replay.length == game->length && same_position(&replay.now, &game->now));
}

// As a whole file.
static void game_format(const TaggedGame *game, Format format, Buffer *out) {
    if (format == FORMAT_WTB) {
        WthorSummary summary = {0};
        Buffer record = {0};
        wthor_format(game, &summary, &record);
        wthor_format_header(&summary, out);
        memcpy(out->data, "\x14\x19\x01\x01", 4); // not today's date, so that a run repeats
        buffer_put(out, record.data, record.size);
        buffer_free(&record);
    } else if (format == FORMAT_GGF) {
        ggf_format(game, out);
    } else if (format == FORMAT_PGN) {
        pgn_format(game, out);
    } else if (format == FORMAT_JSONL) {
        jsonl_format(game, out);
    } else {
        txt_format(game, out);
    }
}

static void require_same_notes(const MoveNotes *a, const MoveNotes *b) {
    REQUIRE(a->book_moves == b->book_moves && a->adjudicated_from == b->adjudicated_from);
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++) {
        REQUIRE(a->known[kind] == b->known[kind]);
        for (int ply = 0; ply < SQUARES; ply++)
            REQUIRE(!move_note_is_known(a, kind, ply) ||
                    a->thousandths[kind][ply] == b->thousandths[kind][ply]);
    }
}

static void require_round_trip(const TaggedGame *game, Format format) {
    Error error = {0};
    if (!accepted(format_holds(format, game, &error), &error))
        return;
    Buffer bytes = {0};
    game_format(game, format, &bytes);
    ReadOptions options = {.format = format, .size = game->game.start.size};
    GameReader *reader = game_reader_open(fuzz_file(buffer_reader(&bytes)), options, &error);
    TaggedGame again = {0};
    bool found = false;
    require_ok(reader && game_reader_next(reader, &again, &found, &error), &error);
    REQUIRE(found == (format != FORMAT_TXT || game->game.length > 0)); // or it is a comment
    REQUIRE(same_position(&again.game.start, &game->game.start));
    REQUIRE(same_bytes(reader_of(again.game.moves, (size_t)again.game.length),
                       reader_of(game->game.moves, (size_t)game->game.length)));
    if (format != FORMAT_TXT && format != FORMAT_WTB) {
        for (Tag tag = 0; tag < TAG_COUNT; tag++)
            REQUIRE(strcmp(again.tags[tag], game->tags[tag]) == 0);
        Number result = tagged_game_result(game);
        REQUIRE(tagged_game_result(&again).known == result.known);
        REQUIRE(!result.known || again.ending == game->ending); // GGF has it within the result
        REQUIRE(!result.known || strcmp(again.details, game->details) == 0);
        require_same_notes(&again.notes, &game->notes);
        REQUIRE(fabs(tagged_game_result(&again).value - result.value) < 0.001);
    }
    require_ok(game_reader_next(reader, &again, &found, &error), &error);
    REQUIRE(!found);
    game_reader_close(reader);
    buffer_free(&bytes);
}

static void check_skip(void *context, const Error *why) {
    (void)context;
    REQUIRE(why->kind == ERROR_INPUT && why->message[0]);
}

void games_parse(Reader input, Format format) {
    ReadOptions options = take_read_options(&input, format);
    options.on_skip = check_skip;
    Error error = {0};
    GameReader *reader = game_reader_open(fuzz_file(input), options, &error);
    if (!accepted(reader, &error))
        return;
    TaggedGame first, game;
    size_t count = 0;
    bool found = false;
    while (accepted(game_reader_next(reader, &game, &found, &error), &error) && found) {
        require_legal(&game.game);
        Position position;
        int margin;
        REQUIRE(!tagged_game_theory(&game, &position, &margin) || abs(margin) <= SQUARES);
        if (count++ == 0)
            first = game;
    }
    game_reader_close(reader);
    for (Format other = FORMAT_TXT; count > 0 && other < FORMAT_OBF; other++)
        require_round_trip(&first, other);
}

static void seed_game(int first_byte, Game game, Format format) {
    TaggedGame tagged = {.game = game};
    tagged_game_set(&tagged, TAG_BLACK, "Zoë [\"Z\"]");
    tagged_game_set(&tagged, TAG_DATE, "2001.02.03_04:05:06.UTC");
    tagged_game_set(&tagged, TAG_BLACK_CLOCK, "10+0.1");
    tagged_game_set(&tagged, TAG_WHITE_CLOCK, "300+2");
    tagged.notes = (MoveNotes){.book_moves = 1, .adjudicated_from = game.length};
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
        for (int ply = 1; ply < game.length; ply++)
            move_note_set(&tagged.notes, kind, ply, 2.125 * (20 - ply));
    if (!position_is_over(&game.now)) {
        tagged.ending = ENDING_CRASHED;
        tagged.result = (Number){true, -game.now.size * game.now.size};
        tagged_game_set_details(&tagged, "it said: no, {never}");
    }
    tagged.numbers[NUMBER_EVENT_ID] = (Number){true, 7};
    tagged.numbers[NUMBER_THEORY_SCORE] = (Number){true, -4};
    tagged.numbers[NUMBER_THEORY_EMPTIES] = (Number){true, 24};
    Error error;
    if (!format_holds(format, &tagged, &error))
        return;
    Buffer bytes = {0};
    game_format(&tagged, format, &bytes);
    seed_add(first_byte, bytes.data, bytes.size);
    buffer_free(&bytes);
}

void games_seed(Format format) {
    seed_game(ON_8 | DETECT, random_game(8, SQUARES), format);
    seed_game(ON_6 | SKIP_BAD, random_game(6, SQUARES), format);
    seed_game(ON_4, random_game(4, SQUARES), format);
    seed_game(ON_8, random_game(8, 4), format);
    Game custom = game_from(random_game(4, 3).now);
    game_play(&custom, bits_first(position_moves(&custom.now)));
    seed_game(ON_4, custom, format);
}
