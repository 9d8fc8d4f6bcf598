#include "farm/servers/gtp_server.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "engine/formats/notation.h"
#include "tests/support/suite.h"

#define STALE "? the position was refused; send clear_board, then the moves\n\n"
#define BLACK_MUST_PASS "d3c3b3b2f5a3a1c1"

static int choose_first(void *context, const Game *game, const GameClock *clock) {
    (void)clock;
    return context ? -1 : bits_first(position_moves(&game->now));
}

static bool plays_on(void *context, int size) {
    (void)context;
    return size != 6;
}

static GtpServer server_after(const char *transcript) {
    Error error;
    GtpServer server;
    gtp_server_init(&server, (GtpEngine){choose_first, plays_on, NULL}, 8);
    if (*transcript)
        ASSERT_OK(transcript_parse(transcript, 8, &server.game, &error));
    return server;
}

static void expect(GtpServer *server, const char *input, const char *output) {
    Buffer reply = {0};
    for (; *input; input++)
        gtp_server_feed(server, *input, &reply);
    ck_assert_str_eq(buffer_text(&reply), output);
    buffer_free(&reply);
}

// The moves so far, the input and the output.
static const char *const SESSIONS[][3] = {
    {"", "protocol_version\n7 name\n", "= 2\n\n=7 flipfarm\n\n"},
    {"", "\xef\xbb\xbf# hello\r\n\n \t\n 1\tna\1me # why\r\n", "=1 flipfarm\n\n"},
    {"", "3 dance\n4\n", "?3 unknown command\n\n?4 unknown command\n\n"},
    {"", "known_command undo\nknown_command dance\n", "= true\n\n= false\n\n"},
    {"", "quit\nname\n", "= \n\n"},
    {"", "komi 0.5\ntime_settings 60 0 0\ntime_left b 5 0\n", "= \n\n= \n\n= \n\n"},
    {"", "list_games\nset_game Othello\nset_game Go\n",
     "= Othello\n\n= \n\n? unsupported game\n\n"},
    {"", "reg_genmove b\ngenmove B\ngenmove white\n", "= d3\n\n= d3\n\n= c3\n\n"},
    {"", "play BLACK F5\nundo\nundo\n", "= \n\n= \n\n? cannot undo\n\n"},
    {"f5", "1 loadsgf game.sgf\ngenmove w\nplay w d6\nname\nclear_board\ngenmove b\n",
     "?1 unknown command\n\n" STALE STALE "= flipfarm\n\n= \n\n= d3\n\n"},
    {"", "setboard -----OX--XO----- X\nreg_genmove b\nboardsize 4\ngenmove b\n",
     "? unknown command\n\n" STALE "= \n\n= b1\n\n"},
    {"", "set_game (;B[f5];)\nshowboard\n", "? unsupported game\n\n" STALE},
    {"f5", "clear_board\nplay b f5\n", "= \n\n= \n\n"},
    {"f5", "boardsize 4\nshowboard\n",
     "= \n\n= \n  a b c d\n1 . . . .\n2 . O X .\n3 . X O .\n4 . . . .\n"
     "black (X) 2, white (O) 2, black to move\n\n"},
    {BLACK_MUST_PASS, "play w e3\n", "= \n\n"},
    {BLACK_MUST_PASS, "play b PASS\nplay w f6\n", "= \n\n= \n\n"},
    {BLACK_MUST_PASS, "genmove b\ngenmove w\n", "= pass\n\n= e3\n\n"},
    {BLACK_MUST_PASS, "play w pass\nplay b e3\n", "? illegal move\n\n? illegal move\n\n"},
    {BLACK_MUST_PASS, "play b pass\nundo\nplay w c1\nundo\nplay w c1\n",
     "= \n\n= \n\n? illegal move\n\n= \n\n= \n\n"},
    {"e6f4e3f6g5d6e7f5c5", "genmove w\ngenmove b\nfinal_score\n", "= pass\n\n= pass\n\n= B+64\n\n"},
    {"f5f4c3f6g7f7f3h7f8b2h6e7h8e3d7g3f2f1a1c5", "final_score\n", "= 0\n\n"},
};

START_TEST(answers_sessions) {
    GtpServer server = server_after(SESSIONS[_i][0]);
    expect(&server, SESSIONS[_i][1], SESSIONS[_i][2]);
}
END_TEST

static const char *const REFUSALS[][2] = {
    {"play w a1\n", "? illegal move\n\n"},
    {"play b d6\n", "? illegal move\n\n"},
    {"play w pass\n", "? illegal move\n\n"},
    {"play b pass\n", "? illegal move\n\n"},
    {"play w i9\n", "? syntax error\n\n"},
    {"play red d6\n", "? syntax error\n\n"},
    {"play w\n", "? syntax error\n\n"},
    {"1 time_left w 1 2 3 4 5\n", "?1 syntax error\n\n"},
    {"komi nan\n", "? syntax error\n\n"},
    {"genmove b\n", "? white is to move\n\n"},
    {"final_score\n", "? cannot score\n\n"},
    {"boardsize eight\n", "? syntax error\n\n"},
    {"boardsize 6\n", "? unacceptable size\n\n"},
    {"boardsize 19\n", "? unacceptable size\n\n"},
    {"boardsize 4294967304\n", "? unacceptable size\n\n"},
};

START_TEST(a_refusal_changes_nothing) {
    GtpServer server = server_after("f5");
    expect(&server, REFUSALS[_i][0], REFUSALS[_i][1]);
    ck_assert_int_eq(server.game.length, 1);
    expect(&server, "play w d6\n", "= \n\n");
}
END_TEST

START_TEST(a_long_line_is_refused_but_not_a_long_comment) {
    GtpServer server = server_after("");
    Buffer input = {0};
    buffer_printf(&input, "5 quit%*s\nname #%*s\n", GTP_MAX_LINE, "x", GTP_MAX_LINE, "x");
    expect(&server, buffer_text(&input), "?5 line too long\n\n= flipfarm\n\n");
    buffer_free(&input);
}
END_TEST

START_TEST(an_interrupted_search_plays_nothing) {
    GtpServer server = server_after("");
    server.engine.context = &server;
    expect(&server, "genmove b\nname\n", "? interrupted\n\n");
    ck_assert_int_eq(server.game.length, 0);
}
END_TEST

START_TEST(random_commands_get_one_reply_each_and_keep_the_game_legal) {
    static const char *const LINES[] = {"genmove b\n", "genmove w\n",   "genmove b\n",
                                        "genmove w\n", "play b pass\n", "play w a2\n",
                                        "undo\n",      "showboard\n",   "final_score\n"};
    GtpServer server = server_after("");
    Random random = random_stream(1, 0, 0);
    Buffer reply = {0}, stored = {0};
    int finished = 0;
    for (int i = 0; i < 3000; i++) {
        const char *line = LINES[random_below(&random, COUNT_OF(LINES))];
        buffer_clear(&reply);
        for (line = i % 100 ? line : "boardsize 4\n"; *line; line++)
            gtp_server_feed(&server, *line, &reply);
        const char *text = buffer_text(&reply);
        ck_assert_ptr_eq(strstr(text, "\n\n"), text + reply.size - 2);

        buffer_clear(&stored);
        game_encode(&server.game, &stored);
        Reader reader = reader_of(stored.data, stored.size);
        Game replayed;
        ck_assert(game_decode(&reader, &replayed, NULL));
        finished += position_is_over(&replayed.now);
    }
    ck_assert_int_gt(finished, 0);
    buffer_free(&reply);
    buffer_free(&stored);
}
END_TEST

static int note_clock(void *context, const Game *game, const GameClock *clock) {
    *(GameClock *)context = clock ? *clock : (GameClock){.left = -1};
    return bits_first(position_moves(&game->now));
}

// What comes before Black's first move, and the clock that it gets; -1 seconds for none.
static const struct {
    const char *input;
    GameClock clock;
} CLOCKS[] = {
    {"", {-1, 0, 0}},
    {"time_settings 60 0 0\n", {60, 0, 0}},
    {"time_settings 0 0 0\n", {-1, 0, 0}},
    {"time_settings 60 1 0\ntime_left b 60 0\n", {-1, 0, 0}},
    {"time_settings 0 2 1\ntime_left b 2 1\n", {2, 0, 1}},
    {"time_settings 60 30 10\n", {63, 3, 0}},
    {"time_settings 60 30 10\ntime_left b 12 4\n", {12, 0, 4}},
    {"time_settings 60 0 0\ntime_left w 5 0\n", {60, 0, 0}},
    {"time_settings 60 0 0\ntime_left b -5 0\n", {0, 0, 0}},
    {"time_settings 60 0 0\ntime_left b 5 0\nclear_board\n", {60, 0, 0}},
    {"time_left b 0.5 0\n", {0.5, 0, 0}},
    {"kata-time_settings fischer 10 0.25\n", {10, 0.25, 0}},
    {"kata-time_settings fischer 10 0.25\ntime_left b 2.5 0\n", {2.5, 0.25, 0}},
    {"kata-time_settings byoyomi 10 1\n", {-1, 0, 0}},
    {"time_settings 0.25 0 0\ntime_left b 0.5 0\n", {0.5, 0, 0}},
};

START_TEST(the_mover_gets_its_clock) {
    GameClock clock;
    GtpServer server;
    gtp_server_init(&server, (GtpEngine){note_clock, plays_on, &clock}, 8);
    Buffer reply = {0};
    for (const char *input = CLOCKS[_i].input; *input; input++)
        gtp_server_feed(&server, *input, &reply);
    expect(&server, "genmove b\n", "= d3\n\n");
    GameClock known = CLOCKS[_i].clock;
    ck_assert(clock.left == known.left && clock.increment == known.increment);
    ck_assert_int_eq(clock.moves, known.moves);
    buffer_free(&reply);
}
END_TEST

START_TEST(a_clock_runs_without_time_left) {
    GtpClock clock = gtp_clock_of(10, 6, 2);
    const double SECONDS[] = {7, 4, 1, 2}, LEFT[] = {3, 5, 6, 4};
    for (int i = 0; i < 4; i++) {
        gtp_clock_charge(&clock, SECONDS[i]);
        ck_assert(clock.left == LEFT[i] && clock.moves_left == (i == 0 ? 0 : 2 - i % 2));
    }
    gtp_clock_charge(&clock, 0.5);
    gtp_clock_charge(&clock, 0.75);
    gtp_clock_correct(&clock, 6, 1); // rounded up
    ck_assert_double_eq(clock.left, 5.25);
}
END_TEST

START_TEST(a_period_that_only_time_left_gives_starts_again) {
    GtpClock clock = {0};
    gtp_clock_correct(&clock, 1, 1);
    gtp_clock_charge(&clock, 0.75);
    gtp_clock_correct(&clock, 1, 1);
    ck_assert(clock.left == 1 && clock.moves_left == 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_mover_gets_its_clock, 0, COUNT_OF(CLOCKS));
    tcase_add_test(tests, a_clock_runs_without_time_left);
    tcase_add_test(tests, a_period_that_only_time_left_gives_starts_again);
    tcase_add_loop_test(tests, answers_sessions, 0, COUNT_OF(SESSIONS));
    tcase_add_loop_test(tests, a_refusal_changes_nothing, 0, COUNT_OF(REFUSALS));
    tcase_add_test(tests, a_long_line_is_refused_but_not_a_long_comment);
    tcase_add_test(tests, an_interrupted_search_plays_nothing);
    tcase_add_test(tests, random_commands_get_one_reply_each_and_keep_the_game_legal);
}
