#include "farm/ledger/job_games.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/result.h"
#include "tests/support/suite.h"

static GameRecord noted_record(const char *moves, int size) {
    Error error;
    GameRecord record = {.notes = {.present = true, .began = 1772373909}};
    ASSERT_OK(transcript_parse(moves, size, &record.game, &error));
    for (int ply = 0; ply < record.game.length; ply++)
        record.notes.moves[ply] = (MoveNote){0.125F * (float)ply, ply % 2 ? NAN : -1.504F};
    return record;
}

static const char *write_records(const GameRecord *records, size_t count, Format format) {
    Error error;
    const char *path = scratch_path("games");
    GameWriter *writer = game_writer_open(path, format, &error);
    for (size_t i = 0; i < count; i++) {
        TaggedGame game;
        record_to_tagged_game(&records[i], format, &game);
        ASSERT_OK(game_writer_put(writer, &game, &error));
    }
    ASSERT_OK(game_writer_commit(writer, &error));
    game_writer_close(writer);
    return path;
}

static void assert_written(const GameRecord *record, Format format, const char *part) {
    Error error;
    Buffer text = {0};
    ASSERT_OK(file_read(write_records(record, 1, format), MAX_GAME_BYTES, &text, &error));
    ck_assert_msg(strstr(buffer_text(&text), part), "no %s in %s", part, buffer_text(&text));
    buffer_free(&text);
}

START_TEST(each_format_spells_a_game_its_own_way) {
    GameRecord record = noted_record("f5d6c3d3", 8);
    record.opening_length = 2;
    record.notes.clocks[BLACK] = (NotedClock){.game = 90, .increment = 0.1F};
    record.notes.clocks[WHITE] = (NotedClock){.move = 2};
    record.fault = (Fault){FAULT_TIME, "late; it said \"]} 64-0 (;\\"};
    assert_written(&record, FORMAT_PGN,
                   "[Date \"2026.03.01\"]\n[BlackTimeControl \"90+0.1\"]\n"
                   "[WhiteTimeControl \"2/move\"]\n[GameStartTime \"2026-03-01T14:05:09 UTC\"]\n"
                   "[Result \"0-64\"]\n[Termination \"time forfeit\"]\n\n"
                   "1. F5 {book} D6 {book}\n2. C3 {-1.50/0 0.250s} D3 {0.375s, Black loses on "
                   "time: late, it said ')) 64-0 (,/}\n0-64\n");
    assert_written(&record, FORMAT_GGF,
                   "DT[2026.03.01_14:05:09.UTC]TB[01:30/00:01]XU[90+0.1]XV[2/move]XO[2]TY[8]"
                   "RE[-64.000:t]XR[late, it said ')) 64-0 (,/]BO[");
    assert_written(&record, FORMAT_GGF, "B[f5]W[d6]B[c3/-1.50/0.25]W[d3//0.375];)");
    assert_written(&record, FORMAT_JSONL,
                   "{\"size\":8,\"moves\":\"f5d6c3d3\",\"result\":-64,\"ending\":\"timeout\","
                   "\"ending_details\":\"late, it said ')) 64-0 (,/\"}\n");
    assert_written(&record, FORMAT_TXT, "f5d6c3d3 0-64 # timeout\n");

    record.notes.clocks[BLACK] = record.notes.clocks[WHITE] = (NotedClock){300, 2, 0};
    assert_written(&record, FORMAT_PGN, "[TimeControl \"300+2\"]");
    assert_written(&record, FORMAT_GGF, "]TI[05:00/00:02]XO[");
}
END_TEST

START_TEST(an_adjudicated_game_says_from_which_move) {
    GameRecord record = noted_record("e6f4e3f6g5d6e7f5c5", 8);
    record.adjudicated_moves = 2;
    assert_written(&record, FORMAT_PGN, "[Result \"64-0\"]\n[Termination \"adjudication\"]");
    assert_written(&record, FORMAT_PGN, "0.750s} F5 {adjudicated}\n5. C5 {adjudicated}\n64-0");
    assert_written(&record, FORMAT_GGF, "XA[8]TY[8]RE[+64.000]");
    assert_written(&record, FORMAT_JSONL, "\"result\":64,\"adjudicated_from\":8}");
    assert_written(&record, FORMAT_TXT, "e6f4e3f6g5d6e7f5c5\n");
}
END_TEST

START_TEST(an_episode_without_notes_has_its_targets) {
    GameRecord record = noted_record("f5d6c3", 8);
    record.notes.present = false;
    record.has_targets = true;
    record.opening_length = 1;
    record.targets[1].value = (int16_t)(margin_value(-6, 8) * TARGET_VALUE_ONE);
    record.targets[2].random = true;
    assert_written(&record, FORMAT_GGF, "(;GM[Othello]XO[1]");
    assert_written(&record, FORMAT_GGF, "B[f5]W[d6/-6.00]B[c3];)");
}
END_TEST

// The second game would be legal as more moves of the first, and after the third Black must pass.
START_TEST(a_fault_loses_the_game_in_every_format) {
    static const char *const MOVES[] = {"f5d6", "c4", "d3c3b3b2f5a3a1c1", "", "f5"};
    static const int MARGINS[] = {-64, 64, 64, -64, 64};
    static const char *const NAMES[] = {"crashed", "hung", "illegal", "resigned", "timeout"};
    Format format = (Format)(FORMAT_TXT + _i);
    GameRecord *records = memory_new(COUNT_OF(MOVES), sizeof *records);
    for (size_t i = 0; i < COUNT_OF(MOVES); i++) {
        records[i] = noted_record(MOVES[i], 8);
        records[i].fault.kind = (FaultKind)(FAULT_CRASH + i);
        memset(records[i].fault.text, 'x', i % 2 ? 0 : MAX_FAULT_TEXT);
    }
    Error error;
    GameReader *reader =
        game_reader_open(write_records(records, COUNT_OF(MOVES), format), (ReadOptions){0}, &error);
    for (size_t i = 0; i < COUNT_OF(MOVES); i++) {
        TaggedGame game;
        bool found;
        if (format == FORMAT_TXT && !*MOVES[i])
            continue;
        ASSERT_OK(game_reader_next(reader, &game, &found, &error));
        ck_assert(found && game.game.length == records[i].game.length);
        ck_assert(tagged_game_result(&game).value == MARGINS[i]);
        if (format == FORMAT_TXT || format == FORMAT_WTB)
            continue;
        ck_assert_str_eq(ending_name(game.ending), NAMES[i]);
        ck_assert_str_eq(game.details,
                         i % 2 ? fault_name(records[i].fault.kind) : records[i].fault.text);
    }
    game_reader_close(reader);
    free(records);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_format_spells_a_game_its_own_way);
    tcase_add_test(tests, an_adjudicated_game_says_from_which_move);
    tcase_add_test(tests, an_episode_without_notes_has_its_targets);
    tcase_add_loop_test(tests, a_fault_loses_the_game_in_every_format, 0, 5);
}
