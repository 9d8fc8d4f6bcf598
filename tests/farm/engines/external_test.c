#include "farm/engines/external.h"

#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/formats/notation.h"
#include "tests/support/suite.h"

// An engine that logs its input, accepts every command, and runs shell code on one of them.
static Player fake_engine(const char *command, const char *code) {
    Buffer script = {0};
    buffer_printf(&script,
                  "while read -r line; do echo \"$line\" >>%s\n"
                  "case $line in %s*) %s ;; *) printf '=\\n\\n' ;; esac; done\n",
                  scratch_path("log"), command, code);
    Player player = player_default(PLAYER_GTP);
    snprintf(player.command, sizeof player.command, "sh %s",
             scratch_file("engine", script.data, script.size));
    buffer_free(&script);
    return player;
}

static ExternalEngine *start(Player player, const atomic_bool *stop) {
    Error error;
    ExternalEngine *engine = external_start(&player, 8, stop, &error);
    ASSERT_OK(engine != NULL);
    external_new_game(engine);
    return engine;
}

static void close_and_check(ExternalEngine *engine) {
    external_close(engine);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}

static Game game_of(const char *transcript) {
    Error error;
    Game game;
    ASSERT_OK(transcript_parse(transcript, 8, &game, &error));
    return game;
}

START_TEST(sends_each_move_once_and_no_pass) {
    ExternalEngine *engine =
        start(fake_engine("genmove", "set -- ${moves:-C1 e3 D6}; "
                                     "printf '\\r\\n=  %s \\r\\nmore\\r\\n\\r\\n' $1; "
                                     "shift; moves=$*"),
              NULL);
    Error error;
    int square;
    Game game = game_of("d3c3b3b2f5a3a1");
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(external_move(engine, &game, &square, &error));
        ck_assert(game_play(&game, square));
    }
    external_new_game(engine);
    game = game_of("f5");
    ASSERT_OK(external_move(engine, &game, &square, &error));
    ck_assert_str_eq(square_text(square, 8).text, "d6");
    close_and_check(engine);

    Buffer log = {0};
    ASSERT_OK(file_read(scratch_path("log"), 1000, &log, &error));
    const char *expected = "boardsize 8\nclear_board\nplay black d3\nplay white c3\nplay black b3\n"
                           "play white b2\nplay black f5\nplay white a3\nplay black a1\n"
                           "genmove white\ngenmove white\nclear_board\nplay black f5\n"
                           "genmove white\n";
    ck_assert_mem_eq(buffer_text(&log), expected, strlen(expected));
    buffer_free(&log);
}
END_TEST

// The command, what the engine does on it, and two parts of the message.
static const char *const FAULTS[][4] = {
    {"genmove", "echo no memory >&2; exit 3", "crashed: it exited with code 3 before answering",
     "its standard error: no memory"},
    {"genmove", "echo '= d6'; kill -KILL $$", "crashed: it was killed by signal 9", "= d6"},
    {"play", "printf '=\\n\\n'; exit", "crashed", "'genmove white'"},
    {"genmove", "printf '= Resign\\n\\n'", "resigned", "= Resign"},
    {"genmove", "printf '= a1\\n\\n'", "played the illegal move a1", "= a1"},
    {"genmove", "printf '= pass\\n\\n'", "played the illegal move pass", "= pass"},
    {"genmove", "printf '= z9\\n\\n'", "not a move", "= z9"},
    {"genmove", "printf '=\\n\\n'", "not a move", "'genmove white'"},
    {"genmove", "printf '\\033[2Jhello %%s\\n'", "not GTP", "?[2Jhello %s"},
    {"genmove", "tr '\\0' x </dev/zero", "a line of more than 65536 bytes", "...xxxx"},
    {"genmove", "printf '? tired\\n\\n'", "refused 'genmove white'", "? tired"},
    {"play", "printf '? illegal move\\n\\n'", "refused 'play black f5'", "? illegal move"},
};

START_TEST(names_each_fault) {
    ExternalEngine *engine = start(fake_engine(FAULTS[_i][0], FAULTS[_i][1]), NULL);
    Error error;
    int square;
    Game game = game_of("f5");
    ASSERT_FAILS(external_move(engine, &game, &square, &error), ERROR_SYSTEM, FAULTS[_i][2]);
    assert_error(&error, ERROR_SYSTEM, FAULTS[_i][3]);
    assert_error(&error, ERROR_SYSTEM, "after f5: the engine");
    close_and_check(engine);
}
END_TEST

// Silence, and two kinds of reply that never end.
static const char *const HANGS[] = {"sleep 600", "yes ''", "yes ="};

START_TEST(a_hang_ends_at_the_time_limit) {
    setenv("FLIPFARM_ENGINE_TIMEOUT", "0.2s", 1);
    Player player = fake_engine("boardsize", HANGS[_i]);
    Error error;
    ASSERT_FAILS(external_start(&player, 8, NULL, &error), ERROR_INPUT,
                 "hung: no answer to 'boardsize 8' within 0.2s");
    close_and_check(NULL);
    unsetenv("FLIPFARM_ENGINE_TIMEOUT");
}
END_TEST

START_TEST(a_stop_is_no_fault_of_the_engine) {
    atomic_bool stop = false;
    ExternalEngine *engine = start(fake_engine("genmove", "sleep 600"), &stop);
    stop = true;
    Error error;
    int square;
    Game game = game_of("f5");
    ASSERT_FAILS(external_move(engine, &game, &square, &error), ERROR_INTERRUPTED, "interrupted");
    close_and_check(engine);
}
END_TEST

START_TEST(an_engine_that_never_gets_going_is_bad_input) {
    Error error;
    Player player = fake_engine("boardsize", "printf '? unacceptable size\\n\\n'");
    ASSERT_FAILS(external_start(&player, 6, NULL, &error), ERROR_INPUT, "does not play on 6x6");
    player = fake_engine("boardsize", "echo no weights >&2; exit 1");
    ASSERT_FAILS(external_start(&player, 8, NULL, &error), ERROR_INPUT, "no weights");
    snprintf(player.command, sizeof player.command, "/no/such/engine");
    ASSERT_FAILS(external_start(&player, 8, NULL, &error), ERROR_INPUT, "cannot start");
    close_and_check(NULL);
}
END_TEST

START_TEST(a_set_up_position_is_refused) {
    ExternalEngine *engine = start(fake_engine("quit", "sleep 600"), NULL);
    Error error;
    int square;
    Game game = game_from(game_of("f5").now);
    ASSERT_FAILS(external_move(engine, &game, &square, &error), ERROR_INPUT, "cannot set up");
    close_and_check(engine);
}
END_TEST

START_TEST(an_nboard_engine_gets_a_set_up_position) {
    Player player = fake_engine(
        "[gp]", "case $line in go) echo === d6 ;; ping*) echo pong ${line#ping} ;; esac");
    player.kind = PLAYER_NBOARD;
    ExternalEngine *engine = start(player, NULL);
    Error error;
    int square;
    Game game = game_from(game_of("f5").now);
    ASSERT_OK(external_move(engine, &game, &square, &error));
    ck_assert_str_eq(square_text(square, 8).text, "d6");
    close_and_check(engine);

    Buffer log = {0};
    ASSERT_OK(file_read(scratch_path("log"), 1000, &log, &error));
    ck_assert_ptr_nonnull(
        strstr(buffer_text(&log), "---O*--- ---***-- -------- -------- -------- O];)"));
    buffer_free(&log);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_nboard_engine_gets_a_set_up_position);
    tcase_add_test(tests, sends_each_move_once_and_no_pass);
    tcase_add_loop_test(tests, names_each_fault, 0, COUNT_OF(FAULTS));
    tcase_add_loop_test(tests, a_hang_ends_at_the_time_limit, 0, COUNT_OF(HANGS));
    tcase_add_test(tests, a_stop_is_no_fault_of_the_engine);
    tcase_add_test(tests, an_engine_that_never_gets_going_is_bad_input);
    tcase_add_test(tests, a_set_up_position_is_refused);
}
