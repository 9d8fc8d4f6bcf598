#include "farm/play/live_game.h"

#include <math.h>
#include <string.h>

#include "farm/play/speed_gauge.h"
#include "tests/support/suite.h"

// The first move of a match in which `greedy` is Black, has 10 s, and takes so long over it.
static GameRecord first_move(bool forfeits, double seconds) {
    Job job = {JOB_MATCH, 8, .players = {{PLAYER_GREEDY, .game_seconds = 10}},
               .conduct = {.forfeits = forfeits, .takes_notes = true}};
    LiveGame live = {&job, .turns = {turn_new(NULL, NULL)}};
    Game start = game_start(8);
    live_game_start(&live, 0, &start);
    live_game_start_turn(&live);
    live.turn_began -= seconds;
    live_game_end_turn(&live, seconds);
    turn_free(&live.turns[0]);
    return live.record;
}

START_TEST(our_own_player_loses_on_time_only_where_an_engine_would) {
    ck_assert_int_eq(first_move(true, 1).game.length, 1);
    ck_assert_int_eq(first_move(false, 11).game.length, 1);
    GameRecord late = first_move(true, 11);
    ck_assert(late.fault.kind == FAULT_TIME && late.game.length == 0);
    ck_assert_int_eq(record_first_margin(&late), -64);
    late.index = 1;
    ck_assert_int_eq(record_first_margin(&late), 64);
}
END_TEST

START_TEST(notes_are_read_back_but_are_no_part_of_the_result) {
    GameRecord record = first_move(false, 0.5), read;
    record.fault = (Fault){FAULT_CRASH, "last words"};
    Buffer first = {0}, second = {0};
    record_encode(&record, &first);
    Error error;
    ASSERT_OK(record_decode(first.data, first.size, &read, &error));
    ck_assert(read.notes.present && read.notes.began == record.notes.began);
    ck_assert(read.notes.moves[0].seconds == 0.5F && isnan(read.notes.moves[0].value));
    ck_assert(read.notes.clocks[BLACK].game == 10 && read.notes.clocks[WHITE].game == 0);
    ck_assert_str_eq(read.fault.text, "last words");

    record.notes.present = false;
    record.fault = (Fault){FAULT_CRASH, "others"};
    record_encode(&record, &second);
    Reader a = record_without_notes(reader_of(first.data, first.size));
    Reader b = record_without_notes(reader_of(second.data, second.size));
    ck_assert_uint_eq(a.left, b.left);
    ck_assert_mem_eq(a.data, b.data, a.left);

    Job pure = {JOB_MATCH, .size = 8};
    ASSERT_FAILS(record_fits(&read, &pure, &(Game){game_start(8).start, .length = 0}, &error),
                 ERROR_SYSTEM, "another kind of job");
    buffer_free(&first);
    buffer_free(&second);
}
END_TEST

START_TEST(a_slow_thread_gets_more_time) {
    Player player = {.game_seconds = 10, .increment = 0.5F, .grace = 0.25F}, scaled;
    speed_scale_clocks(&player, 300, 100, &scaled);
    ck_assert(scaled.game_seconds == 30 && scaled.increment == 1.5F && scaled.grace == 0.75F);
    speed_scale_clocks(&player, 100, 200, &scaled);
    ck_assert(scaled.game_seconds == 5 && scaled.increment == 0.25F && scaled.grace == 0.25F);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, our_own_player_loses_on_time_only_where_an_engine_would);
    tcase_add_test(tests, notes_are_read_back_but_are_no_part_of_the_result);
    tcase_add_test(tests, a_slow_thread_gets_more_time);
}
