#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "engine/formats/game_file.h"
#include "engine/formats/ggf.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "engine/time_text.h"
#include "tests/support/suite.h"

enum { GAMES = 150 };

static void play_randomly(Game *game, int moves, Random *random) {
    for (; moves > 0 && !position_is_over(&game->now); moves--) {
        uint64_t legal = position_moves(&game->now);
        game_play(game, bits_nth(legal, (int)random_below(random, (uint32_t)bits_count(legal))));
    }
}

static void add_notes(TaggedGame *game, Random *random) {
    static const char *const CLOCKS[] = {"10+0.1", "300+2", "0.25", "7200", "0.5/move", "-"};
    tagged_game_set(game, TAG_DATE, date_text(random_below(random, INT32_MAX)).text);
    for (Tag tag = TAG_CLOCK; tag <= TAG_WHITE_CLOCK; tag++)
        tagged_game_set(game, tag, CLOCKS[random_below(random, COUNT_OF(CLOCKS))]);
    game->notes.book_moves = (int)random_below(random, 10);
    game->notes.adjudicated_from = (int)random_below(random, 80);
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
        for (int ply = 0; ply < SQUARES; ply++)
            move_note_set(&game->notes, kind, ply, random_below(random, 80000) / 1000.0 - 16);
}

// Any size; some have a custom start, some are unfinished, and names are made of syntax.
static TaggedGame random_game(int size, int index) {
    static const char *const PIECES[] = {"\"", "\\", "[", "]",  "(;", ";)", "{",   "}", "#",
                                         "%",  " ",  "é", "村", "B[", "f5", "\"]", "a", "//"};
    Random random = random_stream(7, (uint64_t)size, (uint64_t)index);
    TaggedGame game = {.game = game_start(size)};
    if (index % 3 == 1) {
        play_randomly(&game.game, (int)random_below(&random, 12), &random);
        game.game = game_from(game.game.now);
    }
    play_randomly(&game.game, index % 4 == 1 ? (int)random_below(&random, 9) : SQUARES, &random);
    for (Tag tag = 0; tag < TAG_COUNT; tag++) {
        Buffer text = {0};
        for (uint32_t left = random_below(&random, 6); left > 0; left--)
            buffer_printf(&text, "%s", PIECES[random_below(&random, COUNT_OF(PIECES))]);
        tagged_game_set(&game, tag, buffer_text(&text));
        buffer_free(&text);
    }
    if (index % 2 == 0)
        add_notes(&game, &random);
    if (index % 5 == 0) {
        game.ending = (Ending)(1 + index / 5 % (ENDING_COUNT - 1));
        tagged_game_set_details(&game, index % 12 ? game.tags[TAG_EVENT] : "");
        game.result = (Number){true, index % 2 ? -64 : 2.5};
        game.numbers[NUMBER_KOMI] = (Number){true, -1.5};
    }
    tagged_game_settle(&game);
    return game;
}

static void assert_same_moves(const Game *a, const Game *b) {
    ck_assert(a->start.size == b->start.size && a->start.mover == b->start.mover);
    ck_assert(board_equal(a->start.board, b->start.board));
    ck_assert_int_eq(a->length, b->length);
    ck_assert_mem_eq(a->moves, b->moves, (size_t)a->length);
}

static void assert_same_tags(const TaggedGame *a, const TaggedGame *b) {
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
        ck_assert_str_eq(a->tags[tag], b->tags[tag]);
    ck_assert(a->numbers[NUMBER_KOMI].value == b->numbers[NUMBER_KOMI].value);
    ck_assert(tagged_game_result(a).known == tagged_game_result(b).known);
    ck_assert(tagged_game_result(a).value == tagged_game_result(b).value);
    ck_assert_int_eq(a->ending, b->ending);
    ck_assert_str_eq(a->details, b->details);
    ck_assert_int_eq(a->notes.book_moves, b->notes.book_moves);
    ck_assert_int_eq(a->notes.adjudicated_from, b->notes.adjudicated_from);
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++) {
        bool same = a->notes.known[kind] == b->notes.known[kind];
        for (int ply = 0; same && ply < SQUARES; ply++)
            same = !move_note_is_known(&a->notes, kind, ply) ||
                   a->notes.thousandths[kind][ply] == b->notes.thousandths[kind][ply];
        ck_assert(same);
    }
}

START_TEST(random_games_survive_or_are_refused) {
    Format format = (Format)(FORMAT_TXT + _i / 3);
    int size = 4 + 2 * (_i % 3);
    bool rich = format != FORMAT_TXT && format != FORMAT_WTB;
    Error error;
    const char *path = scratch_path("games");
    GameWriter *writer = game_writer_open(path, format, &error);
    ASSERT_OK(writer);
    bool written[GAMES];
    for (int i = 0; i < GAMES; i++) {
        TaggedGame game = random_game(size, i);
        written[i] = game_writer_put(writer, &game, &error);
        if (rich || (i % 12 == 0 && (format == FORMAT_TXT || size == 8)))
            ASSERT_OK(written[i]);
    }
    ASSERT_OK(game_writer_commit(writer, &error));
    game_writer_close(writer);

    GameReader *reader = game_reader_open(path, (ReadOptions){.size = rich ? 8 : size}, &error);
    ASSERT_OK(reader);
    ck_assert_int_eq(game_reader_format(reader), format);
    TaggedGame read;
    bool found;
    for (int i = 0; i < GAMES; i++) {
        TaggedGame game = random_game(size, i);
        if (!written[i] || (format == FORMAT_TXT && game.game.length == 0)) // which is a comment
            continue;
        ASSERT_OK(game_reader_next(reader, &read, &found, &error));
        ck_assert(found);
        assert_same_moves(&game.game, &read.game);
        if (rich)
            assert_same_tags(&game, &read);
    }
    ASSERT_OK(game_reader_next(reader, &read, &found, &error));
    ck_assert(!found);
    game_reader_close(reader);
}
END_TEST

START_TEST(damaged_files_give_legal_games_or_errors) {
    Format format = (Format)(FORMAT_TXT + _i);
    Error error;
    const char *path = scratch_path("games");
    GameWriter *writer = game_writer_open(path, format, &error);
    for (int i = 0; i < 3; i++) {
        TaggedGame game = random_game(8, 12 * i);
        ASSERT_OK(game_writer_put(writer, &game, &error));
    }
    ASSERT_OK(game_writer_commit(writer, &error));
    game_writer_close(writer);
    Buffer clean = {0};
    ASSERT_OK(file_read(path, MAX_GAME_BYTES, &clean, &error));

    static const char MARKS[] = "[](){};\"\\\n 1a-/:\xff";
    Random random = random_stream(1, format, 0);
    for (int round = 0; round < 200; round++) {
        Buffer bytes = {0};
        buffer_put(&bytes, clean.data, clean.size - (round % 4 ? 0 : (size_t)round / 4));
        for (int i = 0; i < 4; i++) {
            size_t at = random_below(&random, (uint32_t)bytes.size);
            bytes.data[at] = (uint8_t)MARKS[random_below(&random, sizeof MARKS - 1)];
        }
        GameReader *reader =
            game_reader_open(scratch_file("damaged", bytes.data, bytes.size),
                             (ReadOptions){.format = format, .skip_bad = true}, &error);
        TaggedGame game;
        bool found = true;
        while (found && game_reader_next(reader, &game, &found, &error)) {
            Game replayed = game_prefix(&game.game, game.game.length);
            ck_assert(!found || board_equal(replayed.now.board, game.game.now.board));
        }
        ck_assert_uint_lt(game_reader_skipped(reader), 30);
        game_reader_close(reader);
        buffer_free(&bytes);
    }
    buffer_free(&clean);
}
END_TEST

START_TEST(ggf_writes_a_forced_pass_and_reads_it_either_way) {
    Error error;
    TaggedGame game = {0};
    ASSERT_OK(transcript_parse("d3c3b3b2f5a3a1c1", 8, &game.game, &error));
    Buffer text = {0};
    ggf_format(&game, &text);
    ck_assert_str_eq(
        buffer_text(&text),
        "(;GM[Othello]TY[8]RE[?]BO[8 -------- -------- -------- ---O*--- ---*O--- "
        "-------- -------- -------- *]B[d3]W[c3]B[b3]W[b2]B[f5]W[a3]B[a1]W[c1]B[PA];)");
    TaggedGame read;
    ASSERT_OK(ggf_parse(buffer_text(&text), &read, &error));
    assert_same_moves(&game.game, &read.game);
    ASSERT_OK(ggf_parse("(;B[d3]W[c3]B[b3]W[b2]B[f5]W[a3]B[a1]W[c1]W[E3/1.5/2];)", &read, &error));
    ck_assert_int_eq(read.game.length, 9);
    buffer_free(&text);
}
END_TEST

START_TEST(tags_stay_valid_text) {
    TaggedGame game = {0};
    tagged_game_set(&game, TAG_BLACK, "a\nb\xff\xc3\xa9");
    ck_assert_str_eq(game.tags[TAG_BLACK], "a b?\xc3\xa9");
    Buffer text = {0};
    for (int i = 0; i < 200; i++)
        buffer_printf(&text, "é");
    tagged_game_set(&game, TAG_BLACK, buffer_text(&text));
    ck_assert_ptr_null(strchr(game.tags[TAG_BLACK], '?'));
    text.data[201] ^= 1; // a name that differs only in the part that is left out
    tagged_game_set(&game, TAG_WHITE, buffer_text(&text));
    ck_assert_str_ne(game.tags[TAG_BLACK], game.tags[TAG_WHITE]);
    buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, random_games_survive_or_are_refused, 0, 15);
    tcase_add_loop_test(tests, damaged_files_give_legal_games_or_errors, 0, 5);
    tcase_add_test(tests, ggf_writes_a_forced_pass_and_reads_it_either_way);
    tcase_add_test(tests, tags_stay_valid_text);
}
